"""Running a front end over a clip table, in parallel and only once for each recording."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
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
from serlib.hardware import Hardware

AnyFrontEnd = FrontEnd | Segmenter | Pooler
CLIP_ROW = "clip_row"
SECONDS_WORTH_A_WORKER = 900  # less audio is done before a new process has imported librosa
SOURCES = ("audio", "augment", "conditions", "features/extraction", "features/xvector")


@dataclass(frozen=True)
class Job:
    """What is wanted of one recording: for each copy and input, its entry in the cache."""

    file: str
    seconds: float
    entries: dict[str, dict[str, Path]]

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

    Encoders run on the device of ``hardware``, in its precision.

    Returns
    -------
    dict of np.ndarray [shape=(clips, ...), dtype=float32, or float16 from encoders]
        One array for each name in ``inputs``, in the table's order. If a clip is long enough
        for several segments, each has a row, and ``clip_row`` gives its row in the table.
    """
    if hardware and isinstance(front_end, Pooler):
        front_end = replace(front_end, device=hardware.device, bfloat16=hardware.bfloat16)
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
        _fill_cache([job for job in work.values() if not job.is_done()], front_end, jobs)
        found = {file: _run(job, front_end) for file, job in work.items()}
    arrays = {
        name: np.concatenate([found[file][copy][name] for file, *_, copy in rows])
        for name in inputs
    }
    n_segments = [len(found[file][copy][inputs[0]]) for file, *_, copy in rows]
    if max(n_segments) > 1:
        arrays[CLIP_ROW] = np.repeat(np.arange(len(rows)), n_segments)
    return arrays


def _fill_cache(work: list[Job], front_end: AnyFrontEnd, jobs: int | None) -> None:
    if not work:
        return
    _run(work[0], front_end)  # here, so that librosa compiles once and not in every worker
    seconds = sum(job.seconds * len(job.entries) for job in work)
    workers, backend = jobs or joblib.cpu_count(), None
    if isinstance(front_end, Pooler):  # torch lets go of the GIL, and threads share the weights
        backend = "threading"
    else:
        workers = min(workers, 1 + int(seconds // SECONDS_WORTH_A_WORKER))
    rest = joblib.Parallel(workers, backend, return_as="generator_unordered")(
        joblib.delayed(_run)(job, front_end) for job in work[1:]
    )
    for _ in tqdm(rest, "Features", len(work), initial=1, unit="clip", leave=False, delay=1):
        pass


def _run(job: Job, front_end: AnyFrontEnd) -> dict[str, Arrays]:
    """Each copy's inputs, from the cache. The audio is read only if something is missing."""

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
    return found
