"""The built-in corpora, each as the same clip table. Explained in the chapter "The corpora".

A clip table is a DataFrame with one row a clip, in order of id, and the columns ``clip`` (the
id), ``file``, ``speaker``, ``sex``, ``emotion``, ``corpus``, ``seconds`` and ``digest`` (of the
decoded samples).
"""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from serlib.corpora import demo
from serlib.corpora.corpus import Corpus
from serlib.corpora.emodb import EMODB
from serlib.corpora.ravdess import RAVDESS
from serlib.corpora.table import audio_digest, find_files, read_table
from serlib.environment import build, data_folder
from serlib.errors import SerlibError, require_known

CORPORA = {corpus.name: corpus for corpus in (EMODB, RAVDESS, demo.DEMO)}


def get_corpus(name: str) -> Corpus:
    """The description of a built-in corpus."""
    require_known("corpus", name, CORPORA)
    return CORPORA[name]


def is_present(name: str) -> bool:
    """Whether any of the corpus's audio is on this machine."""
    return name == "demo" or bool(find_files(get_corpus(name), data_folder() / name))


def load_clips(name: str, emotions: Sequence[str] | None = None) -> pd.DataFrame:
    """The clip table of a corpus, checked, with all its emotions or only the given ones.

    While the book is built or tested, ``demo`` stands in for a corpus that is absent, and the
    ``corpus`` column says so. At any other time an absent corpus is an error.
    """
    corpus = get_corpus(name)
    for emotion in emotions or ():
        require_known(f"{corpus.title} emotion", emotion, corpus.emotions)
    if name != "demo" and is_present(name):
        clips = read_table(corpus, data_folder() / name)
        if audio_digest(clips) != corpus.audio_digest:
            clips["corpus"] = f"{name}-altered"
    elif name == "demo" or build():
        clips = demo_clips(corpus.sample_rate)
    else:
        raise absent(name)
    return clips[clips["emotion"].isin(emotions)].reset_index(drop=True) if emotions else clips


def demo_clips(sample_rate: int) -> pd.DataFrame:
    """The clip table of ``demo``, synthesised at the given rate."""
    corpus = replace(demo.DEMO, sample_rate=sample_rate)
    try:
        return read_table(corpus, demo.write(sample_rate=sample_rate))
    except SerlibError:  # a file in the cache is damaged
        return read_table(corpus, demo.write(sample_rate=sample_rate, again=True))


def title(name: str) -> str:
    """What captions call a corpus, given its name or the ``corpus`` column of its clips."""
    original = name.removesuffix("-altered")
    return get_corpus(original).title + ("" if name == original else " (altered audio)")


def absent(name: str) -> SerlibError:
    """The error for work that needs audio which is not there."""
    return SerlibError(
        f"{title(name)} is not in {data_folder() / name}. Run `serlib fetch {name}`, "
        "or set SERLIB_DATA to the folder that holds your corpora."
    )
