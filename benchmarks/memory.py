"""Peak memory of an EmoFormer run on synthetic audio of EARS's size. It needs 4 GB of disk.

With ``--store`` the result replaces the one that the book shows.
"""

import argparse
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil

from serlib import quoted
from serlib.corpora import ears
from serlib.corpora.demo import write_like_ears
from serlib.environment import results_folder
from serlib.evaluation import evaluate, split
from serlib.experiment import Experiment
from serlib.records import Record


def resident_bytes() -> int:
    """Of this process and its workers. Pages that they share are counted for each."""
    total, this = 0, psutil.Process()
    for process in [this, *this.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", action="store_true")
    options = parser.parse_args()

    experiment = Experiment("ears", "emoformer", "speaker", epochs=1)  # more take no more memory
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        os.environ.update(SERLIB_DATA=folder, SERLIB_CACHE=f"{folder}/cache")
        seconds = quoted.EMOFORMER_EARS["mean"]
        write_like_ears(Path(folder, "ears"), len(ears.SPEAKERS), seconds=seconds)
        running, peak = pool.submit(evaluate, experiment, device="cpu"), 0
        while not running.done():
            peak = max(peak, resident_bytes())
            time.sleep(0.1)
        record, (clips, _) = running.result().record, split(experiment)

    row = {"recordings": clips["recording"].nunique(), "clips": len(clips), "peak_bytes": peak}
    print(f"{row['recordings']} recordings, {row['clips']} clips: {peak / 1e9:.2f} GB at most")
    if options.store:
        tables = {"memory": pd.DataFrame([row])}
        Record(record.request, record.checks, record.made, tables).save(
            results_folder() / "ears_memory"
        )


if __name__ == "__main__":
    main()
