"""Running tasks side by side: on this machine, or on a Dask cluster."""

import os
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import joblib

from serlib.cache import source_digest
from serlib.environment import cache_folder, folder_variables
from serlib.errors import SerlibError
from serlib.hardware import Hardware

PATIENCE = 20  # seconds, for a scheduler and its first worker
_BUSY = threading.Lock()


def choose_hardware(
    device: str, jobs: int | None, scheduler: str | None, *, folds: int
) -> Hardware:
    """This machine's hardware, or with a scheduler one core of a worker's."""
    if not scheduler:
        return Hardware.choose(device, jobs, folds=folds)
    (theirs,) = side_by_side([partial(Hardware.choose, device, folds=1)], 1, scheduler=scheduler)
    return replace(theirs, threads=1, scheduler=scheduler)


def side_by_side[Result](
    tasks: Iterable[Callable[[], Result]],
    jobs: int,
    backend: str | None = None,
    *,
    scheduler: str | None = None,
    brief: bool = False,
) -> Iterator[Result]:
    """Each task's result, as soon as it is there. Tasks that are ``brief`` travel in batches.

    On this machine, ``backend`` is by default processes.
    """
    batch = "auto" if brief else 1
    if scheduler:
        return _on_cluster(tasks, scheduler, batch)
    parallel = joblib.Parallel(jobs, backend, batch_size=batch, return_as="generator_unordered")
    return parallel(joblib.delayed(task)() for task in tasks)


def _on_cluster[Result](
    tasks: Iterable[Callable[[], Result]], scheduler: str, batch: str | int
) -> Iterator[Result]:
    try:
        from distributed import Client

        client = Client(scheduler, timeout=PATIENCE, set_as_default=False)
        client.wait_for_workers(1, timeout=PATIENCE)
    except ImportError as error:
        raise SerlibError("A scheduler needs Dask. Run `pip install distributed`.") from error
    except (OSError, ValueError) as error:
        raise SerlibError(f"No Dask scheduler with a worker answers at {scheduler}.") from error
    with joblib.parallel_config("dask", client=client) as config:
        # Told of only one worker, joblib would do the tasks here.
        config["backend"].effective_n_jobs = lambda _: 2
        parallel = joblib.Parallel(
            batch_size=batch, pre_dispatch="all", return_as="generator_unordered"
        )
    cache_folder().mkdir(parents=True, exist_ok=True)
    with client, tempfile.NamedTemporaryFile(dir=cache_folder()) as token:
        shared = token.name, _code(), folder_variables()
        # joblib would leave a large argument on one worker, and lose it if that one dies.
        yield from parallel(joblib.delayed(partial(_as_worker, task, *shared))() for task in tasks)


def _as_worker[Result](
    task: Callable[[], Result], token: str, code: str, folders: dict[str, str]
) -> Result:
    if not Path(token).exists():
        raise SerlibError(f"A worker does not see {Path(token).parent}. Share it, at that path.")
    if code != _code():
        raise SerlibError("A worker has another version of serlib. Install this one, and restart.")
    with _BUSY, Hardware().limit_threads():  # threads would share torch's random numbers
        os.environ.update(folders)
        return task()


@cache
def _code() -> str:
    return source_digest(*sorted(map(str, Path(__file__).parent.rglob("*.py"))))
