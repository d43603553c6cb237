"""What the benchmarks share: an empty cache, the cost of a command, and a record of a table."""

import cProfile
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

import pandas as pd
import psutil

from serlib import store
from serlib.hardware import Hardware
from serlib.records import Checks, Record

SERLIB = Path(sys.executable).with_name("serlib")


@contextmanager
def empty_cache() -> Iterator[Path]:
    """A new folder, which holds the cache of this process and its children for the time being."""
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, SERLIB_CACHE=f"{folder}/cache"),
    ):
        yield Path(folder)


def run(*command: str | Path, folder: Path | None = None) -> tuple[dict[str, float], str]:
    """What a command costs, with all the processes that it starts, and what it prints."""
    peak, ended = 0, threading.Event()

    def watch(process: psutil.Process) -> None:
        nonlocal peak
        while not ended.wait(0.1):
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))

    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as errors:
        pipes = {"stdout": subprocess.PIPE, "stderr": errors}
        with psutil.Popen(command, cwd=folder, text=True, **pipes) as process:
            threading.Thread(target=watch, args=[process], daemon=True).start()
            printed = process.stdout.read()
            # Its own use alone: the workers of an earlier benchmark may also end meanwhile.
            _, status, used = os.wait4(process.pid, 0)
            ended.set()
        if status:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{printed}{errors.read()}")
    cost = {"seconds": time.perf_counter() - start, "cpu_seconds": used.ru_utime + used.ru_stime}
    return cost | {"peak_bytes": peak}, printed


def shares_of(profiler: cProfile.Profile, kinds: dict[str, str], whole: str) -> dict[str, float]:
    """Each kind's share of the function ``whole``. A kind is a pattern for ``file:function``."""
    profiler.create_stats()
    calls = profiler.stats.items()
    spent = pd.Series({f"{file}:{name}": times[3] for (file, _, name), times in calls})
    total = spent.filter(regex=f":{whole}$").sum()
    return {kind: spent.filter(regex=pattern).sum() / total for kind, pattern in kinds.items()}


def record_of(table: pd.DataFrame) -> Record:
    made = store.provenance() | {"hardware": Hardware.choose("cpu", folds=1).describe()}
    return Record({"table": "speed"}, Checks([]), made, {"table": table})
