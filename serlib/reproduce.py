"""Training the book's stored runs again, and comparing."""

import shutil
from collections.abc import Iterator

from filelock import FileLock

from serlib import corpora, store
from serlib.environment import cache_folder, results_folder
from serlib.errors import SerlibError
from serlib.evaluation import cross_validate, present_checks
from serlib.experiment import Experiment
from serlib.records import Record
from serlib.run import Run


def stored_runs() -> list[Run]:
    """Every run that is stored with the book, as it was stored and without any check."""
    runs = []
    for folder in sorted(path.parent for path in results_folder().glob("*/predictions.parquet")):
        if not (record := Record.load(folder)):
            raise SerlibError(f"{folder} is damaged. Restore it, or run `serlib book --store`.")
        runs.append(Run(Experiment(**record.request), record, "stored with the book"))
    return runs


def reproduce(
    *, device: str = "auto", jobs: int | None = None, scheduler: str | None = None
) -> Iterator[str]:
    """Train each stored run again, and yield a line on how its scores differ.

    What is finished is kept until all is, so an interrupted call goes on where it stopped.
    """
    workspace = cache_folder() / "reproduce"
    workspace.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(workspace.with_suffix(".lock")):
        for old in stored_runs():
            experiment = old.experiment
            name = store.folder_name(old.record.request)
            if absent := corpora.to_fetch(experiment.corpus):
                yield f"{name}: skipped, the corpus is absent (serlib fetch {absent[0]})"
                continue
            folder = workspace / name
            record = cross_validate(
                experiment,
                present_checks(experiment),
                folder,
                device=device,
                jobs=jobs,
                scheduler=scheduler,
            )
            yield f"{name}: {_difference(old, Run(experiment, record, store.COMPUTED))}"
        shutil.rmtree(workspace, ignore_errors=True)


def _difference(old: Run, new: Run) -> str:
    if old.record.tables["predictions"].equals(new.record.tables["predictions"]):
        return f"identical predictions, UAR {100 * new.summary()['uar']:.2f}"
    before, after = old.summary(), new.summary()
    return ", ".join(
        f"{label} {100 * before[key]:.2f} -> {100 * after[key]:.2f} "
        f"({100 * (after[key] - before[key]):+.2f})"
        for label, key in (("UAR", "uar"), ("accuracy", "accuracy"))
    )
