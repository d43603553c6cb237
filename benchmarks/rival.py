"""serlib against nkululeko, which gets an environment of its own in the cache."""

import json
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from benchmarks.measuring import SERLIB, empty_cache, record_of, run
from serlib.corpora import load_clips
from serlib.environment import cache_folder
from serlib.records import Record

RIVAL = "nkululeko==1.14.1"
ITS_PYTHON = "python3.13"  # on 3.14 it fails as it saves its experiment
SETTINGS = """
[EXP]
root = .
name = rival
save = True
[DATA]
databases = ['clips']
clips = clips.csv
clips.type = csv
clips.absolute_path = True
clips.split_strategy = speaker_split
target = emotion
[FEATS]
type = ['whisper-base']
scale = standard
[MODEL]
type = svm
logo = 10
save = True
"""


def rival_python() -> Path:
    folder = cache_folder() / f"{RIVAL}-{ITS_PYTHON}"
    if not (folder / "bin" / "nkululeko.nkululeko").exists():
        subprocess.run([ITS_PYTHON, "-m", "venv", "--clear", folder], check=True)
        same_torch = f"torch=={version('torch').partition('+')[0]}"
        subprocess.run([folder / "bin" / "pip", "install", RIVAL, same_torch], check=True)
    return folder / "bin" / "python"


def against_nkululeko() -> Record:
    """Both score Emo-DB with one speaker out, and then predict a clip in a new process."""
    clips, module, rows = load_clips("emodb"), (rival_python(), "-m"), {}
    with empty_cache() as folder:
        cost, printed = run(SERLIB, "evaluate", "emodb", "--model", "fast", "--fresh", "--json")
        rows["evaluate", "serlib"] = cost | {"uar": json.loads(printed)["uar"]}

        clips[["file", "speaker", "emotion"]].to_csv(folder / "clips.csv", index=False)
        (folder / "exp.ini").write_text(SETTINGS)
        cost, _ = run(*module, "nkululeko.nkululeko", "--config", "exp.ini", folder=folder)
        (report,) = folder.glob("rival/results/run_0/*_last_0_000.txt")
        pooled = json.loads(report.read_text().splitlines()[0])["macro avg"]
        assert pooled["support"] == len(clips)
        rows["evaluate", RIVAL] = cost | {"uar": pooled["recall"]}

        run(*module, "nkululeko.bundle", "--config", "exp.ini", "--output", "model", folder=folder)
        clip = shutil.copy(clips["file"][0], folder)
        commands = {
            "serlib": (SERLIB, "predict", clip),
            RIVAL: (*module, "nkululeko.infer", "model", "--file", clip),
        }
        for name, command in commands.items():
            tries = pd.DataFrame(run(*command, folder=folder)[0] for _ in range(3))
            rows["predict", name] = tries.median().to_dict()
    return record_of(pd.DataFrame.from_dict(rows, orient="index"))
