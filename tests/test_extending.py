"""The examples on the page "Add a corpus or a model" work as they stand."""

import re
import shutil

from serlib import corpora
from serlib.environment import book_folder
from serlib.evaluation import evaluate
from serlib.experiment import Experiment
from serlib.models import MODELS
from serlib.recognition.fitting import train


def test_a_new_corpus_and_a_new_model_need_one_line_each(empty_data, tmp_path, monkeypatch):
    page, defined = (book_folder() / "book" / "extending.md").read_text(), {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), defined)
    monkeypatch.setitem(corpora.CORPORA, "tones", defined["TONES"])
    monkeypatch.setitem(MODELS, "perceptron", defined["Perceptron"])
    (empty_data / "tones").mkdir(parents=True)
    clips = corpora.load_clips("demo", ["anger", "sadness"]).head(12)
    for row, clip in enumerate(clips.itertuples()):
        name = f"0{clip.speaker[1]}-{clip.emotion[0]}-{row % 3}.wav"
        shutil.copy(clip.file, empty_data / "tones" / name)

    experiment = Experiment("tones", "perceptron")
    summary = evaluate(experiment, jobs=1).summary()
    assert (summary["clips"], summary["speakers"]) == (12, 2)
    assert summary["uar"] > 0.7
    assert train(experiment, tmp_path / "model").emotions == ["anger", "sadness"]
