"""A report's tables as files, for a spreadsheet and for LaTeX."""

from pathlib import Path

import pandas as pd

from serlib.cache import atomic
from serlib.text import as_cell

NAMED_SIGNS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum"}
NAMED_SIGNS |= {"<": "less", ">": "greater", "|": "bar", "–": "endash"}
ESCAPES = {ord(sign): f"\\{sign}" for sign in "&%$#_{}"}
ESCAPES |= {ord(sign): f"\\text{name}{{}}" for sign, name in NAMED_SIGNS.items()}


def write_csv(table: pd.DataFrame, file: Path) -> None:
    """Without the index. The byte-order mark makes Excel read every script rightly."""
    safe = table.map(as_cell).rename(columns=as_cell)
    with atomic(file) as temporary:
        safe.to_csv(temporary, index=False, encoding="utf-8-sig")


def write_table(table: pd.DataFrame, caption: str, stem: Path) -> None:
    """Write ``stem.csv``, and ``stem.tex``, which needs the package booktabs."""
    flat = table.rename_axis(columns=None).reset_index(allow_duplicates=True)
    write_csv(flat, stem.with_suffix(".csv"))
    layout = "l" * table.index.nlevels + "r" * len(table.columns)
    cells = pd.DataFrame(flat.map(_for_latex).to_numpy(), columns=flat.columns.map(_for_latex))
    latex = cells.to_latex(index=False, column_format=layout, caption=_for_latex(caption))
    with atomic(stem.with_suffix(".tex")) as temporary:
        temporary.write_text(latex, encoding="utf-8")


def _for_latex(value: object) -> str:
    """pandas escapes no caption, and leaves the signs that LaTeX would print as others."""
    text = str(value).translate(ESCAPES)
    # After a line's end, a bracket or a star would be taken as an option to it.
    return "{}" + text if text.startswith(("[", "*")) else text
