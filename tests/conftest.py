import os
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import librosa
import numpy as np
import pytest
from hypothesis import settings
from local_server import Server

from serlib import corpora
from serlib.corpora.table import read_table
from serlib.environment import data_folder
from serlib.errors import SerlibError
from serlib.features import Pooler

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No test touches the user's cache or a corpus's real host."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SERLIB_DATA", str(data_folder()))
        patch.setenv("SERLIB_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("SERLIB_OFFLINE", "1")
        patch.delenv("SERLIB_BUILD", raising=False)
        yield


def lack(name, where="in SERLIB_DATA"):
    stop = pytest.fail if os.environ.get("SERLIB_REQUIRE_CORPORA") else pytest.skip
    stop(f"{name} is not {where}")


def require(name):
    return corpora.load_clips(name) if corpora.is_present(name) else lack(name)


@pytest.fixture
def emodb():
    return require("emodb")


@pytest.fixture
def ravdess():
    return require("ravdess")


def require_encoder(name):
    """The name of a real encoder, once it is known to load."""
    pooler = Pooler((name,))
    try:
        pooler.read(np.ones(1, "float32"))(next(iter(pooler.inputs)))
    except SerlibError:
        lack(name, "to be had from the Hugging Face hub")
    return name


@pytest.fixture(scope="session")
def whisper_tiny():
    return require_encoder("openai/whisper-tiny")


@pytest.fixture(scope="session")
def whisper_base():
    return require_encoder("openai/whisper-base")


@pytest.fixture
def fading_vocoder(monkeypatch):
    """librosa's effects fade out past the last frame, as ours do, and do not extrapolate."""
    vocoder = librosa.phase_vocoder

    def fading(frames, *, rate):
        return vocoder(np.pad(frames, ((0, 0), (0, 1))), t_out=np.arange(0, frames.shape[1], rate))

    monkeypatch.setattr(librosa.core, "phase_vocoder", fading)


@pytest.fixture
def own(tmp_path):
    """Four of demo's speakers in a folder of their own, and a function that writes a manifest."""
    clips = corpora.load_clips("demo").query("speaker < 's4' and emotion < 'g'")
    folder = tmp_path / "My Corpus, 2"
    folder.mkdir()
    table = clips[["speaker", "emotion"]].assign(
        file=[shutil.copy(file, folder).rpartition("/")[2] for file in clips["file"]]
    )

    def write(edit=lambda table: table):
        edit(table.copy()).to_csv(folder / "List.csv", index=False)
        return str(folder / "List.csv")

    return write


@pytest.fixture
def p011(tmp_path, monkeypatch):
    """One speaker's `sentences` from EARS, and no other, even where all of EARS is at hand."""
    folder = next((data_folder() / "ears").glob("**/p011"), None) or lack("ears/p011")
    files = list(folder.glob("emo_*_sentences.*")) or lack("ears/p011's sentences")
    (tmp_path / "one/ears/p011").mkdir(parents=True)
    for file in files:
        (tmp_path / "one/ears/p011" / file.name).symlink_to(file)
    monkeypatch.setenv("SERLIB_DATA", str(tmp_path / "one"))
    return corpora.load_clips("ears-sentences")


@pytest.fixture
def cremad_sample():
    """Actors 1006 and 1076, who have CREMA-D's silent clip and one of its duplicate pairs."""
    folder = data_folder() / "cremad-sample"
    if not folder.is_dir():
        lack("cremad-sample")
    return read_table(replace(corpora.CREMAD, n_clips=162), folder)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("SERLIB_OFFLINE")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(params=["emodb", "ravdess", "demo"])
def any_corpus(request):
    return require(request.param)


@pytest.fixture
def empty_data(tmp_path, monkeypatch):
    """An empty SERLIB_DATA. Ask for it after any fixture that needs a real corpus."""
    monkeypatch.setenv("SERLIB_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SERLIB_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def emodb_copy(emodb, empty_data):
    """A writable copy of Emo-DB, as the only corpus. Gives its files in the table's order."""
    (empty_data / "emodb").mkdir(parents=True)
    return [shutil.copyfile(f, empty_data / "emodb" / Path(f).name) for f in emodb["file"]]
