"""A researcher's corpus: its layout, its column names, and the report on it."""

import base64
import json
import re
import shutil
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score

from serlib import audio
from serlib.book import execute
from serlib.cli import main
from serlib.corpora import EMODB, load_clips, table
from serlib.corpora.manifest import read_manifest
from serlib.encoders.miniatures import miniature
from serlib.environment import Build, book_folder
from serlib.errors import SerlibError
from serlib.evaluation import split
from serlib.experiment import Experiment
from serlib.export import write_table
from serlib.files import plain_name, with_columns
from serlib.protocols import PROTOCOLS, given_folds

LABELS = {"anger": "=怒り<b>", "disgust": "_50% $x_$ & [more]", "fear": "None"}
HEADINGS = {"file": "Datei", "speaker": "Sprecher #", "emotion": "Gefühl"}


@pytest.fixture
def foreign(own):
    return own(lambda t: t.assign(emotion=t["emotion"].map(LABELS)).rename(columns=HEADINGS))


@pytest.fixture
def folder(own, tmp_path):
    for clip in load_clips(own()).itertuples():
        place = tmp_path / "Study-altered" / clip.emotion.title() / clip.speaker
        place.mkdir(parents=True, exist_ok=True)
        shutil.copy(clip.file, place / clip.clip.upper())
        (place / f"._{clip.clip}").write_text("left by macOS")
        (place / "notes.txt").write_text("no clip")
    return tmp_path / "Study-altered"


words = st.text(st.characters(categories=["L", "Nd"]), min_size=1, max_size=6).filter(plain_name)


@given(
    st.lists(
        words | st.sampled_from(["label", "file"]), min_size=3, max_size=3, unique_by=plain_name
    )
)
def test_columns_can_have_any_names(tmp_path_factory, headings):
    file = tmp_path_factory.mktemp("manifest") / "list.csv"
    file.write_text(f"{';'.join(headings)}\n1.wav;03;NA\n", encoding="utf-8-sig")
    named = dict(zip(HEADINGS, map(plain_name, headings), strict=True))
    assert read_manifest(file, named)[[*named]].to_numpy().tolist() == [["1.wav", "03", "na"]]


def test_unknown_columns_are_listed_and_can_be_named(foreign, capsys):
    assert main(["evaluate", foreign, "--model", "svm"]) == 1
    assert re.search("'Gefühl'.*--emotion-column", capsys.readouterr().err)
    named = [word for column, name in HEADINGS.items() for word in (f"--{column}-column", name)]
    assert main(["evaluate", foreign, "--model", "svm", "--json", "--jobs", "1", *named]) == 0
    assert json.loads(capsys.readouterr().out)["speakers"] == 4
    with pytest.raises(SerlibError, match="columns datei and gefühl and actor"):
        load_clips(with_columns(foreign, **HEADINGS | {"speaker": "Actor"}))


def test_a_folder_is_a_corpus_with_no_speakers_and_is_never_split_unasked(folder, own, capsys):
    columns = ["emotion", "digest"]
    found, listed = (
        load_clips(name)[columns].sort_values("digest") for name in (str(folder), own())
    )
    assert found.to_numpy().tolist() == listed.to_numpy().tolist()
    command = ["evaluate", str(folder), "--model", "svm", "--jobs", "1"]
    assert main(command) == 1
    assert "unseen speakers is impossible" in capsys.readouterr().err
    assert main([*command, "--protocol", "random-folds"]) == 0
    assert "Study-altered: speakers shared" in capsys.readouterr().out


def test_a_built_in_name_goes_before_a_folder(tmp_path, monkeypatch):
    (tmp_path / "emodb").mkdir()
    monkeypatch.chdir(tmp_path)
    assert Experiment("emodb").corpus == "emodb"
    with pytest.raises(SerlibError, match="subfolder for each emotion"):
        Experiment("./emodb")


def test_pointers_overlong_clips_twins_and_lone_emotions_are_named_together(own, monkeypatch):
    clips = load_clips(own())
    Path(clips["file"][0]).write_text("version https://git-lfs.github.com/spec/v1\n")
    soundfile.write(clips["file"][1], np.ones(1300 * 1000) / 2, 1000)
    shutil.copy(clips["file"][2], clips["file"][3])
    decoded, load = [], audio.load
    monkeypatch.setattr(table.audio, "load", lambda file: decoded.append(file) or load(file))
    with pytest.raises(SerlibError) as error:
        load_clips(own(lambda t: t.assign(emotion=[*t["emotion"][:-1], "awe"])))
    for cause in ("1 Git LFS", "1 longer than", "2 with the same samples", "one speaker has awe"):
        assert cause in str(error.value)
    assert clips["file"][1] not in decoded


def test_an_emotion_with_one_speaker_is_refused_until_it_is_left_out(own):
    name = own(lambda t: t.assign(emotion=[*t["emotion"][:-1], "awe"]))
    with pytest.raises(SerlibError, match="Only one speaker has awe"):
        split(Experiment(name))
    assert len(split(Experiment(name, emotions="anger,fear"))[1]) == 4


@given(st.lists(st.sampled_from("abcde"), min_size=2, max_size=60).filter(lambda s: len({*s}) > 1))
def test_given_folds_test_each_named_fold_on_the_others(names):
    folds = given_folds(pd.DataFrame({"split": names}), EMODB, 0)
    assert [{names[row] for row in fold.predict["test"]} for fold in folds] == [
        {n} for n in sorted({*names})
    ]
    for fold in folds:
        assert sorted([*fold.train, *fold.predict["test"]]) == [*range(len(names))]


@given(st.lists(st.integers(5, 30), min_size=2, max_size=5), st.integers(0, 2**32 - 1))
def test_random_folds_with_no_speakers_test_every_clip_once_and_every_emotion_in_each(counts, seed):
    clips = pd.DataFrame({"emotion": np.repeat(range(len(counts)), counts), "speaker": "unknown"})
    clips = clips.assign(clip=clips.index, digest=clips.index).astype(str)
    _, folds = PROTOCOLS["random-folds"].divide(
        clips, EMODB, seed, augmentations=(), early_stopping=False
    )
    tests = [fold.predict["test"] for fold in folds]
    assert sorted(np.concatenate(tests)) == [*clips.index]
    assert [clips["emotion"][rows].nunique() for rows in tests] == [len(counts)] * 5


def test_labels_stay_text_in_csv_and_latex(tmp_path):
    labels = pd.Index(["=1+1", r"\input{x} 5% <a>", "[b]"], name="Emotion")
    write_table(pd.DataFrame({"@a_b": [-1, 2, 3]}, labels), "50% & more", tmp_path / "table")
    found = pd.read_csv(tmp_path / "table.csv")
    assert (found["Emotion"][0], found["'@a_b"][0]) == ("'=1+1", -1)
    latex = (tmp_path / "table.tex").read_text()
    for text in (r"\textbackslash{}input\{x\} 5\% \textless{}a", r"50\% \& more", r"a\_b", "{}[b]"):
        assert text in latex


def run_chapter(number, manifest, folder, **settings):
    (notebook,) = book_folder().glob(f"notebooks/{number}_*.ipynb")
    named = {f"{column}_column": name for column, name in HEADINGS.items()}
    execute(notebook, folder / "out.ipynb", Build.SMOKE, corpus=manifest, **named, **settings)
    cells = nbformat.read(folder / "out.ipynb", 4).cells
    shown = [out for cell in cells for out in cell.get("outputs", [])]
    assert [out.text for out in shown if out.output_type == "stream"] == []
    page = "".join(
        out.data.get("text/html", "") + out.data.get("text/markdown", "") for out in shown
    )
    assert "<b>" not in page
    return page


def test_the_report_exports_what_its_scores_follow_from(foreign, tmp_path):
    page = run_chapter(10, foreign, tmp_path, encoders=miniature("whisper"), jobs=1)
    report = tmp_path / "List-speaker-report"
    found, folds, scores = (
        pd.read_csv(report / f"{name}.csv", keep_default_na=False)
        for name in ("predictions", "folds", "scores")
    )
    for model, own in found.groupby("model"):
        theirs = 100 * balanced_accuracy_score(own["emotion"], own["predicted"])
        assert scores.set_index("Model")["UAR"][model].startswith(f"{theirs:.1f} (")
    assert (folds.groupby(["model", "fold", "speaker"])["side"].nunique() == 1).all()
    assert len(folds) == 4 * len(found) == 4 * 2 * 36
    assert "unseen speakers" in (report / "differences.tex").read_text()
    figures = re.findall(r"image/svg\+xml;base64,([^\"]+)", page)
    assert [b"_50% $x_$ &amp; [more]" in base64.b64decode(x) for x in figures] == [True] * 3
    assert all("怒り" in base64.b64decode(x).decode() for x in figures)


@pytest.mark.parametrize("number", ["01", "02", "03", "04", "05", "06", "07", "08"])
def test_the_papers_chapters_accept_it(number, foreign, tmp_path):
    settings = {"perplexity": 5} if number == "04" else {}
    assert "List.csv" in run_chapter(number, foreign, tmp_path, quick=True, **settings)
