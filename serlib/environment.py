"""What serlib reads from environment variables: its folders, and whether a book is being built."""

import os
from enum import StrEnum
from pathlib import Path

import platformdirs


class Build(StrEnum):
    """Why notebooks are being executed. ``serlib book`` and the tests set it, readers never do."""

    READ = "read"  # stored results only; one that is out of date says so in its caption
    STRICT = "strict"  # the book's own results only; one that is out of date is an error
    STORE = "store"  # compute what is missing or out of date, and keep it in book/results
    SMOKE = "smoke"  # the tests' quick runs


def build() -> Build | None:
    """The kind of build that this process belongs to, if any."""
    return Build(name) if (name := os.environ.get("SERLIB_BUILD")) else None


def offline() -> bool:
    """Whether ``SERLIB_OFFLINE`` forbids downloading corpora."""
    return os.environ.get("SERLIB_OFFLINE", "").lower() not in ("", "0", "false", "no")


def data_folder() -> Path:
    """Where the corpora are, a folder each. May be read-only."""
    return _folder("SERLIB_DATA", platformdirs.user_data_dir("serlib"))


def cache_folder() -> Path:
    """Where features and the user's own runs are kept."""
    return _folder("SERLIB_CACHE", platformdirs.user_cache_dir("serlib"))


def folder_variables() -> dict[str, str]:
    """Both folders, resolved, for a process that starts somewhere else."""
    return {"SERLIB_DATA": str(data_folder()), "SERLIB_CACHE": str(cache_folder())}


def book_folder() -> Path:
    """The book's sources: inside the package when it came as a wheel, else the checkout."""
    package = Path(__file__).parent
    return package / "_book" if (package / "_book").is_dir() else package.parent


def results_folder() -> Path:
    """The stored results that the book is built from."""
    return book_folder() / "book" / "results"


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().resolve()
