import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from serlib import corpora
from serlib.environment import data_folder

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


def require(name):
    if not corpora.is_present(name):
        stop = pytest.fail if os.environ.get("SERLIB_REQUIRE_CORPORA") else pytest.skip
        stop(f"{name} is absent: run `serlib fetch {name}`")
    return corpora.load_clips(name)


@pytest.fixture
def emodb():
    return require("emodb")


@pytest.fixture
def ravdess():
    return require("ravdess")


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
