"""Time serlib's commands as a user runs them: each in a new process, with an empty cache.

Run it on a quiet machine that has Emo-DB and the encoder. With ``--store`` the result replaces
the one that the book shows.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from serlib import audio, store
from serlib.corpora import load_clips
from serlib.environment import results_folder
from serlib.hardware import Hardware
from serlib.records import Checks, Record

RATE = 44_100
# A child's peak memory starts at its parent's, so a small process stands between.
WATCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def write_speech(file: Path, minutes: float) -> float:
    """Emo-DB's clips with half a second after each, as a stereo WAV. Returns its seconds."""
    with soundfile.SoundFile(file, "w", RATE, channels=2) as recording:
        for clip in cycle(load_clips("emodb")["file"]):
            samples = np.pad(audio.load(clip, sample_rate=RATE)[0], (0, RATE // 2))
            recording.write(np.c_[samples, samples] / 2)
            if recording.frames >= 60 * minutes * RATE:
                break
        return recording.frames / RATE


def run(*arguments: str | Path) -> tuple[dict[str, float], str]:
    """What a command costs, and the last line that it prints."""
    serlib = Path(sys.executable).with_name("serlib")
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        printed = subprocess.check_output(
            [sys.executable, "-c", WATCHER, serlib, *arguments],
            env=os.environ | {"SERLIB_CACHE": cache},
            text=True,
        )
        seconds = time.perf_counter() - start
    *_, last, used = printed.splitlines()
    cpu, peak = map(float, used.split())
    return {"seconds": seconds, "cpu_seconds": cpu, "peak_bytes": peak}, last


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", action="store_true")
    options = parser.parse_args()

    rows = {"--help": run("--help")[0]}
    cost, printed = run("evaluate", "emodb", "--model", "fast", "--fresh", "--json")
    rows["evaluate emodb --fresh"] = cost | {"uar": json.loads(printed)["uar"]}
    with tempfile.TemporaryDirectory() as folder:
        for words, minutes in (("one clip", 0), ("6 minutes", 6), ("1 hour", 60)):
            length = write_speech(Path(folder, "speech.wav"), minutes)
            rows[f"predict, {words}"] = run("predict", folder)[0] | {"audio_seconds": length}
    table = pd.DataFrame.from_dict(rows, orient="index")
    print(table.to_string())
    if options.store:
        made = store.provenance() | {"hardware": Hardware.choose(folds=1).describe()}
        record = Record({"table": "commands"}, Checks([]), made, {"costs": table})
        record.save(results_folder() / "commands_speed")


if __name__ == "__main__":
    main()
