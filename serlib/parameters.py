"""Reading parameters, whether they come from papermill, the command line or Python."""

import ast
import math
import re
import sys
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from serlib.errors import SerlibError, require_known
from serlib.files import COLUMNS, is_path, with_columns


def _flag(value: object) -> bool:
    # Papermill passes `-p quick false` as the string "false", which Python takes as true.
    words = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
    if (word := str(value).strip().lower()) not in words:
        raise ValueError("true or false")
    return words[word]


def _whole_number(least: int, most: int) -> Callable[[object], int]:
    def read(value: object) -> int:
        if not re.fullmatch(r"\d+", text := str(value).strip()) or not least <= int(text) <= most:
            raise ValueError(f"a whole number from {least} to {most}")
        return int(text)

    return read


def _positive_number(value: object) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise ValueError("a number above 0")
    return number


def _names(value: object) -> tuple[str, ...]:
    """The names in a list, or in a string with commas between them or else spaces."""
    if not isinstance(value, list | tuple | set):
        text = str(value).strip()
        if text.startswith("[") and text.endswith("]"):  # a list that was typed as text
            text = re.sub("['\"]", "", text[1:-1])
        value = re.split(r"[,;]" if re.search(r"[,;]", text) else r"\s", text)
    if not (names := [name for part in value if (name := str(part).strip().lower())]):
        raise ValueError("one or more names, separated by commas")
    return tuple(dict.fromkeys(names))


def _corpora(value: object) -> str:
    """Names are read like any others, but a path stays as it was typed."""
    return str(value) if is_path(str(value)) else _joined_names(value)


def _joined_names(value: object) -> str:
    return ",".join(_names(value))


def _augmentations(value: object) -> tuple[str, ...] | str:
    """Here None means none at all, so the default has a word of its own."""
    names = _names(value or "none")
    if names == ("default",):
        return "default"
    return () if names == ("none",) else names


def _encoders(value: object) -> tuple[str, ...]:
    """Like names, but a model's name or a folder's path keeps its case and its spaces."""
    listed = value if isinstance(value, list | tuple) else str(value).split(",")
    if not (names := [name for part in listed if (name := str(part).strip())]):
        raise ValueError("one or more names or folders, separated by commas")
    return tuple(dict.fromkeys(names))


def _device(value: object) -> str:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", name := str(value).strip().lower()):
        raise ValueError("auto, cpu, cuda or cuda:N")
    return name


def _address(value: object) -> str:
    if not re.fullmatch(r"(\w+://)?[\w.:\[\]-]+:\d+", address := str(value).strip()):
        raise ValueError("an address such as tcp://host:8786")
    return address


READERS: dict[str, Callable[[object], Any]] = {
    "corpus": _corpora,
    "protocol": _joined_names,
    "emotions": _names,
    "features": _names,
    "models": _names,
    "augmentations": _augmentations,
    "encoders": _encoders,
    "pooling": _joined_names,
    "task": _joined_names,
    "seeds": _whole_number(1, 100),
    "seed": _whole_number(0, 2**32 - 1),
    "quick": _flag,
    "fresh": _flag,
    "shuffled": _flag,
    "device": _device,
    "jobs": _whole_number(1, 4096),
    "scheduler": _address,
    "epochs": _whole_number(1, 10_000),
    "learning_rate": _positive_number,
    "batch_size": _whole_number(2, 65_536),  # batch normalisation needs two clips
    "patience": _whole_number(1, 10_000),
    "max_seconds": _positive_number,
    "n_mfcc": _whole_number(1, 128),  # there are 128 mel bands to take them from
    "top_db": _positive_number,
    "perplexity": _positive_number,
}
# Every notebook takes these, so that one set of parameters can be passed to them all.
COMMON = ("corpus", "emotions", "protocol", "seed", "quick", "fresh", "device", "jobs", "scheduler")
COLUMN_NAMES = tuple(f"{column}_column" for column in COLUMNS)
OPTIONAL = {"emotions", "features", "task", "jobs", "epochs", "learning_rate", "batch_size"}
OPTIONAL |= {"patience", "max_seconds", "n_mfcc", "top_db", "encoders", "pooling", "scheduler"}


def read_parameter(name: str, value: object) -> Any:
    """The value in its proper type. None, where it is allowed, asks for the default."""
    if name in OPTIONAL and str(value).lower() == "none":
        return None
    try:
        return READERS[name](value)
    except ValueError as error:
        raise SerlibError(f"{name} must be {error}, not {value!r}.") from None


def check_parameters(namespace: dict[str, Any]) -> None:
    """Check a notebook's parameters and convert them in place. Pass it ``globals()``.

    Papermill only warns about a misspelt name, and then runs with the default. Here it stops
    the run. The names are read from the notebook's history, where papermill's cell follows the
    cell that declares the parameters.
    """
    cells = namespace.get("In", [])
    for declaring, injected in pairwise(cells):
        if injected.startswith("# Parameters\n"):
            declared = _assigned_names(declaring)
            for name in _assigned_names(injected):
                require_known("parameter", name, dict.fromkeys([*declared, *COMMON, *COLUMN_NAMES]))
                if name not in declared and not (name in COLUMN_NAMES and "corpus" in declared):
                    print(f"{name} has no effect in this notebook.", file=sys.stderr)
    for name in READERS.keys() & namespace.keys():
        namespace[name] = read_parameter(name, namespace[name])
    if "corpus" in namespace:
        columns = {column: namespace.get(f"{column}_column") for column in COLUMNS}
        namespace["corpus"] = with_columns(namespace["corpus"], **columns)


def _assigned_names(cell: str) -> list[str]:
    assignments = (node for node in ast.parse(cell).body if isinstance(node, ast.Assign))
    return [ast.unparse(assignment.targets[0]) for assignment in assignments]
