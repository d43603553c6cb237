"""Building the book: fetch the corpora, execute the notebooks, render the pages."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import papermill

from serlib.corpora import EMODB, RAVDESS
from serlib.corpora.download import fetch
from serlib.corpora.table import has_clips
from serlib.environment import Build, book_folder, cache_folder, data_folder
from serlib.errors import SerlibError

SOURCES = ("_config.yml", "_toc.yml", "book", "notebooks")
MARKER = ".serlib-build"


def build_book(out: Path, build: Build = Build.READ) -> Path:
    """Build the book into ``out/html``, from executed notebooks in ``out/src``.

    Returns the front page. A build that fails leaves the last good pages as they were.
    """
    out = out.resolve()
    _claim(out)
    _fetch_corpora()
    source, rendered = out / "src", out / "sphinx"
    for folder in (source, rendered):  # an incremental build would forget its warnings
        shutil.rmtree(folder, ignore_errors=True)
    _copy_sources(source)
    for notebook in sorted(source.glob("*/*.ipynb")):
        print(f"Executing {notebook.relative_to(source)}", file=sys.stderr)
        execute(notebook, notebook, build)
    _render(source, rendered)
    shutil.rmtree(out / "html", ignore_errors=True)
    (rendered / "_build" / "html").rename(out / "html")
    shutil.rmtree(rendered)
    return out / "html" / "index.html"


def execute(notebook: Path, output: Path, build: Build, **parameters: object) -> None:
    """Execute a notebook by papermill as part of a build, and stop if a cell fails."""
    # The kernel inherits these. The folders are resolved, as it may start in another one.
    variables = {
        "SERLIB_BUILD": build.value,
        "SERLIB_DATA": str(data_folder()),
        "SERLIB_CACHE": str(cache_folder()),
        "TQDM_DISABLE": "1",
    }
    try:
        with mock.patch.dict(os.environ, variables):
            papermill.execute_notebook(notebook, output, parameters, progress_bar=False)
    except papermill.PapermillExecutionError as error:
        raise SerlibError(f"{output} stopped: {error.ename}: {error.evalue}") from error


def _claim(out: Path) -> None:
    """Building deletes these folders, so they must be ones that a build made."""
    taken = [name for name in ("src", "sphinx", "html") if (out / name).exists()]
    if taken and not (out / MARKER).exists():
        raise SerlibError(f"{out / taken[0]} is not from a serlib build. Choose another --out.")
    out.mkdir(parents=True, exist_ok=True)
    (out / MARKER).touch()


def _fetch_corpora() -> None:
    for corpus in (EMODB, RAVDESS):
        try:
            fetch(corpus)
        except SerlibError as error:
            if has_clips(corpus):
                raise  # a faulty copy is for its owner to put right, not to be passed over
            print(
                f"{corpus.title} is absent. {error}\n"
                "  Its result tables are still the real, stored ones. Figures that need its audio "
                f"will use the synthetic demo corpus until you run `serlib fetch {corpus.name}`.",
                file=sys.stderr,
            )


def _copy_sources(source: Path) -> None:
    source.mkdir()
    for name in SOURCES:
        if (original := book_folder() / name).is_dir():
            shutil.copytree(original, source / name, ignore=shutil.ignore_patterns("results", ".*"))
        else:
            shutil.copy(original, source)


def _render(source: Path, rendered: Path) -> None:
    program = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    strict = ["--warningiserror", "--nitpick", "--keep-going", "--quiet"]
    command = [*program, "build", str(source), "--path-output", str(rendered), *strict]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise SerlibError(f"Jupyter Book could not render the pages:\n{result.stderr}")
