import hashlib
from dataclasses import replace
from pathlib import Path

import pytest
from generated import as_wav, zipped

from serlib import corpora
from serlib.cli import main
from serlib.corpora import CREMAD, download, load_clips
from serlib.errors import SerlibError


@pytest.fixture
def repository(empty_data, server, monkeypatch):
    """GitHub's zip of the repository, with a pointer for each clip, and the audio behind them."""
    members = {"CREMA-D-1658cd3/README.md": "CREMA-D"}
    for number, file in enumerate(corpora.demo_clips(16_000)["file"][:8], start=1001):
        path, wav = f"AudioWAV/{number}_DFA_ANG_XX.wav", as_wav(file)
        server.files[f"/media/{path}"] = wav
        pointer = "version https://git-lfs.github.com/spec/v1\n"
        pointer += f"oid sha256:{hashlib.sha256(wav).hexdigest()}\nsize {len(wav)}\n"
        members[f"CREMA-D-1658cd3/{path}"] = pointer
        members[f"CREMA-D-1658cd3/VideoFlash/{number}_DFA_ANG_XX.flv"] = pointer
    server.files["/archive.zip"] = zipped(members)
    urls = {"url": f"{server.url}/archive.zip", "lfs_url": f"{server.url}/media"}
    monkeypatch.setitem(corpora.CORPORA, "cremad", replace(CREMAD, n_clips=8, **urls))
    return corpora.CORPORA["cremad"]


def test_fetch_follows_the_pointers(repository, server):
    assert main(["fetch", "cremad"]) == 0
    for file in map(Path, load_clips("cremad")["file"]):
        assert file.read_bytes() == server.files[f"/media/AudioWAV/{file.name}"]


def test_a_clip_that_differs_from_its_pointer_stops_it_and_the_rest_are_kept(repository, server):
    path = "/media/AudioWAV/1008_DFA_ANG_XX.wav"
    whole, server.files[path] = server.files[path], b"over its data quota"
    with pytest.raises(SerlibError, match="checksum"):
        download.fetch(repository)
    assert not corpora.is_present("cremad")
    server.files[path], server.sent = whole, []
    download.fetch(repository)
    assert [sent for sent, _ in server.sent if "media" in sent] == [f"/storage{path}"]
    assert len(load_clips("cremad")) == 8
