"""Reading a manifest as spreadsheets save it: CSV, TSV or xlsx, with a row for each clip."""

import csv
import io
import unicodedata
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd
from bs4 import UnicodeDammit

from serlib.errors import SerlibError
from serlib.files import plain_name

MAX_CLIPS = 200_000
COLUMNS = {
    "file": ("file", "filename", "path", "filepath"),
    "emotion": ("emotion", "label"),
    "speaker": ("speaker", "speakerid", "actor"),
    "sex": ("sex", "gender"),
    "split": ("split", "fold"),
}


def read_manifest(path: Path, named: Mapping[str, str] | None = None) -> pd.DataFrame:
    """The manifest's known columns as clean text, indexed by the spreadsheet's row numbers.

    ``named`` has the manifest's own heading for any column, as ``plain_name`` writes it.
    """
    named = named or {}
    fullest: list[str] = []
    needed = dict.fromkeys(("file", "emotion", *named))
    for rows in _readings(path):
        for number, cells in enumerate(rows[:50], start=1):  # a title may stand above the header
            if needed.keys() <= _positions(cells, named).keys():
                return _table(path, rows, named, header=number)
            fullest = max(fullest, [cell for cell in cells if cell.strip()], key=len)
    wanted = " and ".join(named.get(column, column) for column in needed)
    raise SerlibError(
        f"{path} has no header row with the columns {wanted}, but it has {fullest[:12]}. Add one, "
        "or name your columns: --emotion-column NAME, or in a notebook -p emotion_column NAME."
    )


def _readings(path: Path) -> Iterator[list[list[str]]]:
    """The cells of each sheet, or of a text file under each separator."""
    try:
        if path.suffix.lower() == ".xlsx":
            sheets = pd.read_excel(
                path, None, header=None, dtype=str, na_filter=False, engine="openpyxl"
            )
            yield from (sheet.to_numpy().tolist() for sheet in sheets.values())
        else:
            text = UnicodeDammit(
                path.read_bytes(), user_encodings=["utf-8", "cp1252"]
            ).unicode_markup
            for separator in ",;\t|":
                lines = io.StringIO(text, newline="")
                yield list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except (OSError, ValueError, KeyError, csv.Error, zipfile.BadZipFile) as error:
        raise SerlibError(f"{path} cannot be read as a table ({error}). Save it again.") from error


def _positions(cells: list[str], named: Mapping[str, str]) -> dict[str, list[int]]:
    """Where each known column is. Its own name goes before its other names."""
    names, found = [plain_name(cell) for cell in cells], {}
    for column, aliases in COLUMNS.items():
        accepted = {*aliases} - {*named.values()}
        if column in named:
            accepted = {named[column]}
        elif column in accepted and column in names and column != "split":
            accepted = {column}
        found[column] = [n for n, name in enumerate(names) if name in accepted]
    return {column: positions for column, positions in found.items() if positions}


def _table(
    path: Path, rows: list[list[str]], named: Mapping[str, str], *, header: int
) -> pd.DataFrame:
    positions, width = _positions(rows[header - 1], named), len(rows[header - 1])
    if twice := [column for column, found in positions.items() if len(found) > 1]:
        raise SerlibError(f"{path} has two columns that could be {twice[0]}. Rename one.")
    kept = {}
    for number, cells in enumerate(rows[header:], start=header + 1):
        if any(cell.strip() for cell in cells[width:]):
            raise SerlibError(f"Row {number} of {path} has more cells than its header. Quote them.")
        cells = [cell.strip() for cell in cells] + [""] * width
        # Lists that were pasted together repeat the header.
        if any(cells) and _positions(cells, named) != positions:
            kept[number] = {column: cells[n] for column, (n,) in positions.items()}
        if len(kept) > MAX_CLIPS:
            raise SerlibError(f"{path} has more than {MAX_CLIPS:,} clips, which is the limit.")
    if not kept:
        raise SerlibError(f"{path} has a header but no clips.")
    table = pd.DataFrame.from_dict(kept, orient="index")
    table["file"] = table["file"].str.replace("\\", "/")
    for column in table.columns.drop("file"):
        table[column] = table[column].map(one_spelling)
    return table


def one_spelling(text: str) -> str:
    """So that ``Anger`` and ``anger `` are one label."""
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())
