import re
from dataclasses import replace
from pathlib import Path

import pytest
from generated import as_wav, zipped

from serlib import corpora
from serlib.cli import main
from serlib.corpora import EARS, EARS_SENTENCES, download, load_clips
from serlib.errors import SerlibError

SPEAKERS = ("p001", "p002")
WANTED = ("anger", "embarassment", "neutral")


@pytest.fixture
def release(p011, empty_data, server, monkeypatch):
    """Two zips as released, from p011's audio: both tasks, among other and larger recordings."""
    audio = {Path(file).stem.split("_")[1]: as_wav(file, "FLOAT") for file in p011["file"]}
    for speaker in SPEAKERS:
        members = {f"{speaker}/rainbow_01_loud.wav": 10 * audio["pride"]}
        for emotion in WANTED:
            members[f"{speaker}/emo_{emotion}_freeform.wav"] = audio[emotion]
            members[f"{speaker}/emo_{emotion}_sentences.wav"] = audio["fear"]
        server.files[f"/{speaker}.zip"] = zipped(members)
    for corpus in (EARS, EARS_SENTENCES):
        small = replace(corpus, url=server.url, speaker_zips=SPEAKERS, n_clips=6)
        monkeypatch.setitem(corpora.CORPORA, corpus.name, small)
    return 2 * sum(len(audio[emotion]) for emotion in WANTED)


def test_only_the_tasks_recordings_travel_and_their_size_is_announced(
    p011, release, server, capsys
):
    assert main(["fetch", "ears"]) == 0
    announced = re.search(r"6 recordings of EARS, ([\d.]+)MB", capsys.readouterr().err)
    assert float(announced[1]) == pytest.approx(release / 1e6, abs=0.06)
    assert release < server.bytes_sent() < 1.1 * release < sum(map(len, server.files.values())) / 3
    clips = load_clips("ears")
    expected = p011.set_index("emotion").loc[["anger", "embarrassment", "neutral"] * 2, "digest"]
    assert clips["digest"].tolist() == expected.tolist()
    assert clips["speaker"].tolist() == ["p001"] * 3 + ["p002"] * 3
    assert not corpora.is_present("ears-sentences")

    assert main(["fetch", "ears", "--task", "sentences"]) == 0
    assert load_clips("ears-sentences")["digest"].nunique() == 1
    assert load_clips("ears").equals(clips)


def test_an_interrupted_download_shows_nothing_and_resumes(release, server, monkeypatch, capsys):
    monkeypatch.setattr(download, "CONNECTIONS", 1)
    server.byte_budget = release / 2
    assert main(["fetch", "ears"]) == 1
    assert "could not be downloaded" in capsys.readouterr().err
    assert not corpora.is_present("ears")
    server.byte_budget, server.sent = float("inf"), []
    assert main(["fetch", "ears"]) == 0
    assert server.bytes_sent() < 0.7 * release
    assert len(load_clips("ears")) == 6


def test_a_speaker_whose_zip_is_there_is_not_downloaded(release, server, empty_data):
    (empty_data / "ears").mkdir(parents=True)
    (empty_data / "ears" / "p001.zip").write_bytes(server.files["/p001.zip"])
    assert main(["fetch", "ears"]) == 0
    assert server.bytes_sent() < 0.6 * release
    assert len(load_clips("ears")) == 6


def test_a_server_without_ranges_or_with_damaged_audio_is_an_error(release, server):
    server.ranges = False
    with pytest.raises(SerlibError, match=r"RangeNotSupported.*or put"):
        download.fetch(corpora.CORPORA["ears"])
    server.ranges, whole = True, server.files["/p002.zip"]
    at = whole.index(b"p002/emo_anger_freeform.wav") + 5000
    server.files["/p002.zip"] = whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]
    with pytest.raises(SerlibError, match="BadZipFile"):
        download.fetch(corpora.CORPORA["ears"])
    assert not corpora.is_present("ears")
