"""The emotions of recordings."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np

from serlib.errors import SerlibError
from serlib.files import recordings_in
from serlib.hardware import Hardware
from serlib.parameters import read_parameter
from serlib.recognition.recogniser import Recogniser, doubts
from serlib.recognition.saved import SHIPPED, SavedModel
from serlib.recognition.speech import Segment, cut_at_pauses

Paths = str | Path | Iterable[str | Path]


class Heard(NamedTuple):
    """What a model made of one segment."""

    start: float
    end: float
    probabilities: np.ndarray
    strangeness: float


def predict(
    recordings: Paths,
    model: str | Path | SavedModel | None = None,
    *,
    encoders: Sequence[str] | None = None,
    device: str = "auto",
    jobs: int | None = None,
) -> Iterator[dict[str, Any]]:
    """For each recording in turn, the object that ``serlib predict --json`` prints.

    Parameters
    ----------
    recordings
        Files, and folders to search at any depth.
    model
        A folder from ``train``. By default the model that comes with serlib.
    encoders
        A folder that holds the model's encoder, for a machine with no network.
    jobs
        How many segments are heard side by side. By default one for each core.
    """
    device, jobs = read_parameter("device", device), read_parameter("jobs", jobs)
    if not isinstance(model, SavedModel):
        model = SavedModel.load(Path(str(model or SHIPPED)).expanduser())
    hardware = Hardware.choose(device, jobs, folds=joblib.cpu_count())
    with Hardware().limit_threads():
        recogniser = Recogniser(model, hardware, read_parameter("encoders", encoders))
    is_several = isinstance(recordings, Iterable) and not isinstance(recordings, str)
    paths: Any = recordings if is_several else [recordings]  # papermill reads 2024 as a number
    files = [file for path in paths for file in _files_at(str(path))]
    return _predict(files, recogniser, hardware.jobs)


def _files_at(path: str) -> list[str]:
    """A folder with no recording stands for itself, and so gets an error in its turn."""
    path = os.path.expanduser(path)  # noqa: PTH111 (Path's raises for a file named ~lock.wav)
    return [*map(str, recordings_in(Path(path)))] or [path]


def _predict(files: list[str], recogniser: Recogniser, jobs: int) -> Iterator[dict[str, Any]]:
    def hear(number: int, part: Segment | str) -> tuple[int, Heard | str]:
        if isinstance(part, str):
            return number, part
        return number, Heard(part.start, part.end, *recogniser.hear(part.samples))

    # Segments are cut only as threads come free, so memory does not grow with the recording.
    tasks = (
        joblib.delayed(hear)(number, part)
        for number, file in enumerate(files)
        for part in _segments_then_fault(file, recogniser)
    )
    with Hardware().limit_threads():
        # Enough of them wait that no thread is idle while the next minute is searched for speech.
        ahead = {"batch_size": 1, "pre_dispatch": "8 * n_jobs"}
        results = joblib.Parallel(jobs, "threading", return_as="generator", **ahead)(tasks)
        for number, parts in groupby(results, key=lambda result: result[0]):
            *heard, fault = (part for _, part in parts)
            found = {"error": fault} if fault else _describe(heard, recogniser.emotions)
            yield {"file": files[number], **found}


def _segments_then_fault(file: str, recogniser: Recogniser) -> Iterator[Segment | str]:
    """A file's segments, and last what is wrong with it, which is usually nothing."""
    try:
        if os.path.isdir(file):  # noqa: PTH112 (Path's raises for a name that is too long)
            raise SerlibError(f"{file} holds no recording with a known extension. Name the files.")
        yield from cut_at_pauses(file, recogniser.front_end.sample_rate, recogniser.longest)
        yield ""
    except SerlibError as error:
        yield str(error)


def _describe(heard: list[Heard], emotions: list[str]) -> dict[str, Any]:
    """A recording's probabilities are the mean of its segments', weighted by their lengths."""

    def verdict(probabilities: np.ndarray, strangeness: float) -> dict[str, Any]:
        reasons = doubts(probabilities, strangeness)
        return {
            "emotion": emotions[probabilities.argmax()],
            "uncertain": bool(reasons),
            "doubts": reasons,
            "probabilities": dict(zip(emotions, probabilities.tolist(), strict=True)),
        }

    if not heard:
        return {
            "emotion": None,
            "uncertain": False,
            "doubts": [],
            "probabilities": {},
            "segments": [],
        }
    starts, ends, *scores = map(np.array, zip(*heard, strict=True))
    mean, strange = (np.average(x, axis=0, weights=ends - starts) for x in scores)
    segments = [
        {"start": round(start, 2), "end": round(end, 2), **verdict(probabilities, strangeness)}
        for start, end, probabilities, strangeness in heard
    ]
    return verdict(mean, float(strange)) | {"segments": segments}
