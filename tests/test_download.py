import hashlib
import socket
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from generated import as_wav, zipped

from serlib import corpora
from serlib.cli import main
from serlib.corpora import EMODB, RAVDESS, download, load_clips
from serlib.errors import SerlibError


def served(server, corpus, files):
    members = {name: as_wav(file) for name, file in files.items()}
    content = server.files["/corpus.zip"] = zipped(members | {"db.yaml": "name: corpus"})
    url = f"{server.url}/corpus.zip"
    return replace(corpus, url=url, archive_hash=f"md5:{hashlib.md5(content).hexdigest()}")


@pytest.fixture
def small(server, empty_data):
    """Two synthetic clips, in the layout of RAVDESS's archive."""
    names = [f"Actor_0{actor}/03-01-05-01-01-01-0{actor}.wav" for actor in (1, 2)]
    files = dict(zip(names, corpora.demo_clips(48_000)["file"], strict=False))
    return served(server, replace(RAVDESS, n_clips=2), files)


def files_in(folder):
    return [file for file in folder.rglob("*") if file.is_file() and file.suffix != ".lock"]


def test_fetch_installs_all_of_emodb(emodb, empty_data, server, monkeypatch, capsys):
    files = {f"emodb/wav/{Path(file).stem}.wav": file for file in emodb["file"]}
    monkeypatch.setitem(corpora.CORPORA, "emodb", served(server, EMODB, files))
    assert main(["fetch", "emodb"]) == 0
    output = capsys.readouterr()
    assert output.out.strip() == str(empty_data / "emodb")
    assert "100%" in output.err
    assert load_clips("emodb")["digest"].equals(emodb["digest"])


def test_a_corpus_that_is_there_is_not_downloaded_again(small, server, empty_data):
    assert download.fetch(small) == download.fetch(small) == empty_data / "ravdess"
    assert len(server.sent) == 1
    assert len(files_in(empty_data)) == 2


@pytest.mark.parametrize(
    ("fault", "value", "message"),
    [
        ("cut", 1000, "could not be downloaded"),
        ("status", 503, "could not be downloaded"),
        ("files", {"/corpus.zip": b"<html>Sign in to the network</html>"}, "checksum"),
    ],
)
def test_a_failed_download_leaves_nothing(small, server, empty_data, fault, value, message):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SerlibError, match=message):
        patch.setattr(server, fault, value)
        download.fetch(small)
    assert files_in(empty_data) == []
    download.fetch(small)
    assert len(files_in(empty_data)) == 2


def test_an_interruption_while_unpacking_leaves_no_half_corpus(small, empty_data, monkeypatch):
    def unpack_one(archive, folder, members):
        archive.extract(members[0], folder)
        assert not corpora.is_present("ravdess")  # so a kill at this moment would be safe too
        raise KeyboardInterrupt

    monkeypatch.setattr(zipfile.ZipFile, "extractall", unpack_one)
    with pytest.raises(KeyboardInterrupt):
        download.fetch(small)
    assert files_in(empty_data) == []


@pytest.mark.parametrize("listening", [False, True], ids=["refuses", "never answers"])
def test_an_unreachable_host_is_an_error_with_a_remedy(small, monkeypatch, listening):
    monkeypatch.setattr(download, "TIMEOUT", (0.2, 0.2))
    with socket.socket() as host:
        host.bind(("127.0.0.1", 0))
        if listening:
            host.listen()
        with pytest.raises(SerlibError, match=r"could not be downloaded.*or unpack"):
            download.fetch(replace(small, url=f"http://127.0.0.1:{host.getsockname()[1]}/a.zip"))


def test_offline_forbids_the_request(small, server, monkeypatch):
    monkeypatch.setenv("SERLIB_OFFLINE", "1")
    with pytest.raises(SerlibError, match="SERLIB_OFFLINE"):
        download.fetch(small)
    assert not server.sent


def test_the_users_own_files_in_the_folder_survive(small, empty_data):
    notes = empty_data / "ravdess" / "audio" / "notes.txt"
    notes.parent.mkdir(parents=True)
    notes.write_text("mine")
    download.fetch(small)
    assert notes.read_text() == "mine"
    assert len(files_in(empty_data)) == 3
