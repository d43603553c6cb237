"""Building the book: fetch the corpora, execute the notebooks, render the pages."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import joblib
import papermill
from nbclient.exceptions import DeadKernelError
from traitlets.config import Config

from serlib.corpora import EMODB, RAVDESS
from serlib.corpora.download import fetch
from serlib.corpora.table import has_clips
from serlib.environment import Build, book_folder, folder_variables
from serlib.errors import SerlibError

SOURCES = ("_config.yml", "_toc.yml", "book", "notebooks")
UNUSED = ("results", "*.safetensors", "*-report", ".*")
MARKER = ".serlib-build"
MOST_KERNELS = 3  # at about 1 GB each
KERNELS = Config(
    KernelManager={"transport_encryption": "auto"},
    # A kernel is interrupted as it is shut down, and may log that as an error.
    NotebookClient={"extra_arguments": ["--log-level=CRITICAL"]},
)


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
    notebooks = sorted(source.glob("*/*.ipynb"), key=lambda file: -file.stat().st_size)
    # Reading stored runs keeps one core busy. Training shares out the cores by itself.
    side_by_side = 1 if build == Build.STORE else min(joblib.cpu_count(), MOST_KERNELS)
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        joblib.Parallel(side_by_side, batch_size=1)(
            joblib.delayed(_execute_chapter)(notebook, build, folder_variables(), side_by_side > 1)
            for notebook in notebooks
        )
    _render(source, rendered)
    shutil.rmtree(out / "html", ignore_errors=True)
    (rendered / "_build" / "html").rename(out / "html")
    shutil.rmtree(rendered)
    return out / "html" / "index.html"


def execute(notebook: Path, output: Path, build: Build, **parameters: object) -> None:
    """Execute a notebook by papermill as part of a build, and stop if a cell fails."""
    try:
        with mock.patch.dict(os.environ, _variables(build)):
            files = notebook.resolve(), output.resolve()
            papermill.execute_notebook(
                *files, parameters, progress_bar=False, cwd=files[1].parent, config=KERNELS
            )
    except papermill.PapermillExecutionError as error:
        raise SerlibError(f"{output} stopped: {error.ename}: {error.evalue}") from error
    except DeadKernelError as error:
        raise SerlibError(f"{output} stopped: Python crashed, or ran out of memory.") from error


def _execute_chapter(notebook: Path, build: Build, folders: dict[str, str], shared: bool) -> None:
    """A worker may be older than the caller's variables. A kernel that shares starts no workers."""
    print(f"Executing {notebook.name}", file=sys.stderr)
    with mock.patch.dict(os.environ, folders | ({"LOKY_MAX_CPU_COUNT": "1"} if shared else {})):
        execute(notebook, notebook, build)


def _variables(build: Build) -> dict[str, str]:
    """What a kernel inherits."""
    return folder_variables() | {
        "SERLIB_BUILD": build.value,
        "TQDM_DISABLE": "1",
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        "HF_HUB_VERBOSITY": "error",
    }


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
            shutil.copytree(original, source / name, ignore=shutil.ignore_patterns(*UNUSED))
        else:
            shutil.copy(original, source)


def _render(source: Path, rendered: Path) -> None:
    program = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    strict = ["--warningiserror", "--nitpick", "--keep-going", "--quiet"]
    command = [*program, "build", str(source), "--path-output", str(rendered), *strict]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise SerlibError(f"Jupyter Book could not render the pages:\n{result.stderr}")
