import csv
import io
import json
import shutil

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from serlib.cli import main
from serlib.corpora import load_clips, manifest
from serlib.corpora.manifest import read_manifest
from serlib.errors import SerlibError
from serlib.evaluation import evaluate, split
from serlib.experiment import Experiment

HEADER = ["file", "speaker", "emotion"]
ROWS = [["a/1.wav", "03", "none"], ["a/é, 2.wav", "3", "na"], ["3.wav", "李", "très triste"]]


@given(
    separator=st.sampled_from(",;\t"),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    above=st.sampled_from([[], [["Recordings, spring"]], [["Study"], ["", "", ""]]]),
    spell=st.sampled_from([str, str.upper, str.title, " {} ".format]),
    slash=st.sampled_from("/\\"),
    order=st.permutations(range(3)),
)
def test_a_manifest_as_people_save_it_equals_a_clean_one(
    tmp_path_factory, separator, newline, encoding, above, spell, slash, order
):
    rows = [[file.replace("/", slash), speaker, spell(emotion)] for file, speaker, emotion in ROWS]
    rows = [[row[n] for n in order] for row in [list(map(spell, HEADER)), *rows]]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=newline)
    writer.writerows([*above, *rows[:2], [], ["", "", ""], *rows[2:], []])
    file = tmp_path_factory.mktemp("manifest") / "list.csv"
    file.write_bytes(text.getvalue().encode(encoding))
    assert read_manifest(file)[HEADER].to_numpy().tolist() == ROWS


@pytest.mark.parametrize(
    ("label", "encoding"), [("colère", "cp1252"), ("怒り", "utf-8"), ("àà", "utf-8-sig")]
)
def test_a_short_manifests_encoding_is_not_mistaken(tmp_path, label, encoding):
    (tmp_path / "list.csv").write_text(f"file,emotion\n1.wav,{label}", encoding=encoding)
    assert read_manifest(tmp_path / "list.csv")["emotion"].tolist() == [label]


def test_a_workbook_equals_a_clean_manifest(tmp_path):
    with pd.ExcelWriter(tmp_path / "list.xlsx") as workbook:
        pd.DataFrame({"Notes": ["none"]}).to_excel(workbook, sheet_name="Read me")
        pd.DataFrame(ROWS, columns=HEADER).to_excel(workbook, sheet_name="Clips", startrow=2)
    table = read_manifest(tmp_path / "list.xlsx")
    assert table[HEADER].to_numpy().tolist() == ROWS
    assert table.index.tolist() == [4, 5, 6]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "", "no header row"),
        ("a.csv", "1.wav,anger", "no header row"),
        ("a.csv", "file,emotion\n\n", "no clips"),
        ("a.csv", "file,emotion,split,fold\n1.wav,anger,test,1", "two columns that could be split"),
        ("a.csv", "file,emotion\nSmith, J.wav,anger", "Row 2 .* more cells"),
        ("a.csv", "file,emotion\n" + "1.wav,anger\n" * 11, "more than 10 clips"),
        ("a.xlsx", "file,emotion", "cannot be read as a table"),
    ],
)
def test_an_unclear_manifest_is_refused_with_the_cause(tmp_path, monkeypatch, name, text, message):
    monkeypatch.setattr(manifest, "MAX_CLIPS", 10)
    (tmp_path / name).write_text(text)
    with pytest.raises(SerlibError, match=message):
        read_manifest(tmp_path / name)


def test_all_that_is_wrong_with_the_clips_is_reported_at_once_by_row(own):
    def spoil(table):
        table.loc[table.index[0], "file"] = "gone.wav"
        table.loc[table.index[1], "file"] = "List.csv"
        table.loc[table.index[2], "emotion"] = ""
        return pd.concat([table, table.iloc[[3]]])

    with pytest.raises(SerlibError) as error:
        load_clips(own(spoil))
    for words in (
        "not found (row 2: gone.wav)",
        "not audio (row 3",
        "no emotion (row 4",
        "twice (row 38",
    ):
        assert words in str(error.value)


def test_labels_in_any_script_are_learnt(own):
    labels = {"anger": "Anger ", "disgust": "disgust (strong)", "fear": "страх"}
    name = own(lambda table: table.assign(emotion=table["emotion"].map(labels)))
    run = evaluate(Experiment(name, "logistic"), jobs=1)
    assert run.experiment.classes == ("anger", "disgust (strong)", "страх")
    assert Experiment(**run.experiment.describe()).classes == run.experiment.classes
    assert (run.corpus_title, run.summary()["folds"]) == ("List.csv", 4)
    assert run.summary()["uar"] > 0.8


def test_unseen_speakers_need_speakers_that_can_be_believed(own):
    with pytest.raises(SerlibError, match="no speaker column"):
        split(Experiment(own(lambda table: table.drop(columns="speaker"))))
    clips = load_clips(own())
    shutil.copy(clips["file"].iloc[0], clips["file"].iloc[-1])
    with pytest.raises(SerlibError, match="under two speakers"):
        split(Experiment(own()))


def test_given_follows_the_split_and_stops_on_its_validation_side(own):
    sides = {"s0": "Train", "s1": "train", "s2": "dev", "s3": "TEST"}
    name = own(lambda table: table.assign(split=table["speaker"].map(sides)))
    clips, (fold,) = split(Experiment(name, "emoformer", "given"))
    speakers = [
        set(clips["speaker"][rows]) for rows in (fold.train, fold.stop, fold.predict["test"])
    ]
    assert speakers == [{"s0", "s1"}, {"s2"}, {"s3"}]
    with pytest.raises(SerlibError, match="but this has s2, s3, train"):
        mixed = own(lambda t: t.assign(split=t["speaker"].replace(["s0", "s1"], "train")))
        split(Experiment(mixed, protocol="given"))


def test_given_audits_its_split_and_says_so_beside_the_score(own, capsys):
    def label(fold):
        name = own(lambda table: table.assign(fold=fold(table)))
        main(["evaluate", name, "--model", "svm", "--protocol", "given", "--jobs", "1", "--json"])
        return json.loads(capsys.readouterr().out)["split"]

    assert "no shared speakers, no exact duplicates" in label(lambda table: table["speaker"])
    assert "4 shared speakers" in label(lambda table: table["file"].str[-5])
