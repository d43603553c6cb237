"""Running a front end over a clip table, in parallel and only once for each recording."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from tqdm import tqdm

from serlib import audio
from serlib.augment import COPIES, ORIGINAL, Recording
from serlib.cache import Arrays, cached_arrays, digest, entry, source_digest
from serlib.encoders.pooler import Pooler
from serlib.environment import cache_folder
from serlib.features.emoformer import Segmenter
from serlib.features.kim_lee import FrontEnd
from serlib.hardware import Hardware, keep_freed_memory
from serlib.workers import side_by_side

AnyFrontEnd = FrontEnd | Segmenter | Pooler
Found = tuple[str, dict[str, Arrays]]  # a file, and the inputs of each of its copies
CLIP_ROW = "clip_row"
SECONDS_WORTH_A_PROCESS = 12  # of work. Threads finish less before new processes would
SOURCES = ("audio", "augment", "conditions", "features/extraction", "features/xvector")


@dataclass(frozen=True)
class Job:
    """What is wanted of one recording: for each copy and input, its entry in the cache."""

    file: str
    seconds: float
    entries: dict[str, dict[str, Path]]

    @property
    def size(self) -> float:
        return self.seconds * len(self.entries)

    def is_done(self) -> bool:
        return all(path.exists() for paths in self.entries.values() for path in paths.values())


def extract(
    clips: pd.DataFrame,
    front_end: AnyFrontEnd,
    inputs: Sequence[str],
    *,
    jobs: int | None = None,
    hardware: Hardware | None = None,
) -> Arrays:
    """The named inputs for every clip of a clip table, computed once and then cached.

    Encoders run on the device of ``hardware``, in its precision. If it has a scheduler, the
    work is done on that cluster.

    Returns
    -------
    dict of np.ndarray [shape=(clips, ...), dtype=float32, or float16 from encoders]
        One array for each name in ``inputs``, in the table's order. If a clip is long enough
        for several segments, each has a row, and ``clip_row`` gives its row in the table.
    """
    if hardware and isinstance(front_end, Pooler):
        front_end = front_end.on(hardware)
    # The code is part of the key, so an edited feature is never served from the cache.
    code = [source_digest(*(f"{name}.py" for name in SOURCES)), version("librosa")]
    keys = {name: digest([code, name, front_end.identity(name)]) for name in inputs}
    copies = clips["copy"] if "copy" in clips else [ORIGINAL] * len(clips)
    rows = list(zip(clips["file"], clips["seconds"], clips["digest"], copies, strict=True))
    folder = cache_folder() / "features"
    work: dict[str, Job] = {}
    for file, seconds, samples, copy in rows:
        paths = {name: entry(folder, [key, samples, copy]) for name, key in keys.items()}
        work.setdefault(file, Job(file, seconds, {})).entries[copy] = paths

    # One thread a recording: matrix products round differently on more, and the cache is shared.
    with Hardware().limit_threads(), joblib.parallel_config("loky", inner_max_num_threads=1):
        left = [job for job in work.values() if not job.is_done()]
        found = dict(_compute(left, front_end, jobs, hardware.scheduler if hardware else None))
        found |= dict(_run(job, front_end) for job in work.values() if job.file not in found)
    arrays = {
        name: np.concatenate([found[file][copy][name] for file, *_, copy in rows])
        for name in inputs
    }
    n_segments = [len(found[file][copy][inputs[0]]) for file, *_, copy in rows]
    if max(n_segments) > 1:
        arrays[CLIP_ROW] = np.repeat(np.arange(len(rows)), n_segments)
    return arrays


def _compute(
    work: list[Job], front_end: AnyFrontEnd, jobs: int | None, scheduler: str | None
) -> Iterator[Found]:
    first, rest = ([], work) if scheduler else (work[:2], work[2:])
    seconds = 0.0
    for job in first:  # librosa compiles for one, and the other tells how long the rest will take
        start = time.perf_counter()
        yield _run(job, front_end)
        seconds = (time.perf_counter() - start) * sum(each.size for each in rest) / job.size
    if not rest:
        return
    # NumPy lets go of the GIL for some of the time, and torch for nearly all.
    threads = isinstance(front_end, Pooler) or seconds < SECONDS_WORTH_A_PROCESS
    tasks = (partial(_run, job, front_end) for job in rest)
    backend = "threading" if threads else None
    done = side_by_side(tasks, jobs or joblib.cpu_count(), backend, scheduler=scheduler, brief=True)
    yield from tqdm(done, "Features", len(rest), unit="clip", leave=False, delay=1)


def _run(job: Job, front_end: AnyFrontEnd) -> Found:
    """Each copy's inputs, from the cache. The audio is read only if something is missing."""
    keep_freed_memory()

    @cache
    def recording() -> Recording:
        return Recording(*audio.load(job.file, sample_rate=front_end.sample_rate))

    @cache
    def reader(copy: str) -> Callable[[str], np.ndarray]:
        return front_end.read(COPIES[copy](recording()))

    def compute(copy: str, name: str) -> Arrays:
        dtype = np.float16 if isinstance(front_end, Pooler) else np.float32  # its rows are wide
        return {name: np.ascontiguousarray(reader(copy)(name), dtype)}

    found: dict[str, Arrays] = {copy: {} for copy in job.entries}
    for copy, paths in job.entries.items():
        for name, path in paths.items():
            found[copy] |= cached_arrays(path, partial(compute, copy, name))
    return job.file, found
