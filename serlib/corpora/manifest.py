"""Reading a manifest as spreadsheets save it: CSV, TSV or xlsx, with a row for each clip."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer
import pandas as pd

from serlib.errors import SerlibError

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
MAX_CLIPS = 200_000
COLUMNS = {
    "file": ("file", "filename", "path", "filepath"),
    "emotion": ("emotion", "label"),
    "speaker": ("speaker", "speakerid", "actor"),
    "sex": ("sex", "gender"),
    "split": ("split", "fold"),
}


def read_manifest(path: Path) -> pd.DataFrame:
    """The manifest's known columns as clean text, indexed by the spreadsheet's row numbers."""
    for rows in _readings(path):
        for number, cells in enumerate(rows[:50], start=1):  # a title may stand above the header
            positions = _positions(cells)
            if "file" in positions and "emotion" in positions:
                return _table(path, rows[number:], positions, header=number, width=len(cells))
    raise SerlibError(f"{path} has no header row with the columns file and emotion. Add one.")


def _readings(path: Path) -> Iterator[list[list[str]]]:
    """The cells of each sheet, or of a text file under each separator."""
    try:
        if path.suffix.lower() == ".xlsx":
            sheets = pd.read_excel(
                path, None, header=None, dtype=str, na_filter=False, engine="openpyxl"
            )
            yield from (sheet.to_numpy().tolist() for sheet in sheets.values())
        else:
            text = str(charset_normalizer.from_path(path).best() or "")
            for separator in ",;\t|":
                lines = io.StringIO(text, newline="")
                yield list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except (OSError, ValueError, KeyError, csv.Error, zipfile.BadZipFile) as error:
        raise SerlibError(f"{path} cannot be read as a table ({error}). Save it again.") from error


def _positions(cells: list[str]) -> dict[str, list[int]]:
    """Where each known column is. Its own name goes before its other names."""
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
    found = {
        column: [n for n, name in enumerate(names) if name == column != "split"]
        or [n for n, name in enumerate(names) if name in aliases]
        for column, aliases in COLUMNS.items()
    }
    return {column: positions for column, positions in found.items() if positions}


def _table(
    path: Path, rows: list[list[str]], positions: dict[str, list[int]], *, header: int, width: int
) -> pd.DataFrame:
    if twice := [column for column, found in positions.items() if len(found) > 1]:
        raise SerlibError(f"{path} has two columns that could be {twice[0]}. Rename one.")
    kept = {}
    for number, cells in enumerate(rows, start=header + 1):
        if any(cell.strip() for cell in cells[width:]):
            raise SerlibError(f"Row {number} of {path} has more cells than its header. Quote them.")
        cells = [cell.strip() for cell in cells] + [""] * width
        if any(cells) and _positions(cells) != positions:  # lists pasted together repeat the header
            kept[number] = {column: cells[n] for column, (n,) in positions.items()}
        if len(kept) > MAX_CLIPS:
            raise SerlibError(f"{path} has more than {MAX_CLIPS:,} clips, which is the limit.")
    if not kept:
        raise SerlibError(f"{path} has a header but no clips.")
    table = pd.DataFrame.from_dict(kept, orient="index")
    table["file"] = table["file"].str.replace("\\", "/")
    for column in table.columns.drop("file"):
        table[column] = table[column].map(_one_spelling)
    return table


def _one_spelling(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())
