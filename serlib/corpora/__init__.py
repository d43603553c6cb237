"""Every corpus as the same clip table. Explained in the chapter "The corpora".

A clip table is a DataFrame with one row a clip, in order of id, and the columns ``clip`` (the
id), ``file``, ``speaker``, ``sex``, ``emotion``, ``corpus``, ``origin``, ``seconds`` and
``digest`` (of the decoded samples). ``corpus`` is the name, with a remark if the audio is not the
whole, usual corpus: ``emodb-altered``, ``ears-6-speakers``. ``origin`` is empty unless the table
joins several corpora.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from serlib.corpora import demo, emobox
from serlib.corpora.corpus import Corpus
from serlib.corpora.cremad import CREMAD
from serlib.corpora.derived import CREMAD_DEV, THREE_CORPORA, Derived
from serlib.corpora.ears import EARS, EARS_SENTENCES, TASKS
from serlib.corpora.emodb import EMODB
from serlib.corpora.own import OwnCorpus, own_corpus
from serlib.corpora.ravdess import RAVDESS
from serlib.corpora.stand_ins import CREMAD_LONG, RAVDESS_LONG, StandIn
from serlib.corpora.table import audio_digest, has_clips, read_table
from serlib.environment import build
from serlib.errors import SerlibError, TooFewClips, require_known
from serlib.files import NAMED_COLUMN, is_path

CORPORA = {
    corpus.name: corpus
    for corpus in (
        *(EMODB, RAVDESS, CREMAD, EARS, EARS_SENTENCES),
        *(CREMAD_LONG, RAVDESS_LONG, demo.DEMO),
        *(CREMAD_DEV, THREE_CORPORA, *emobox.EMOBOX_SPLITS),
    )
}
REMARK = re.compile(r"-(altered|\d+-speakers?)$")


def is_own(name: str) -> bool:
    """Whether this is a user's corpus. A built-in name goes before a folder of that name."""
    return name not in CORPORA and is_path(name)


def get_corpus(name: str) -> Corpus:
    """The description of a built-in corpus, or of the one in a manifest or a folder."""
    if is_own(name):
        return own_corpus(name)
    require_known("corpus", name, CORPORA)
    return CORPORA[name]


def sources_of(name: str) -> tuple[Corpus, ...]:
    """The corpora whose audio is needed: the one named, or those that it is made from."""
    corpus = get_corpus(name)
    if isinstance(corpus, Derived):
        return corpus.sources
    return (corpus.source if isinstance(corpus, StandIn) else corpus,)


def to_fetch(name: str) -> list[str]:
    """What has to be fetched before the corpus can be used, by the names that fetch it."""
    if name == "demo" or is_own(name):
        return []
    lacks_lists = not all(each.file.exists() for each in emobox.lists_of(name))
    return [s.name for s in sources_of(name) if not has_clips(s)] + [name] * lacks_lists


def names(corpus: str, task: str | None = None) -> list[str]:
    """The corpora in a ``corpus`` parameter, with EARS in the given task."""
    # A path may have commas in it.
    one_path = is_own(corpus) and Path(NAMED_COLUMN.sub("", corpus)).expanduser().exists()
    listed = [get_corpus(name).name for name in ([corpus] if one_path else corpus.split(","))]
    if task is None:
        return listed
    require_known("task", task, TASKS)
    if not set(listed) & set(TASKS.values()):
        raise SerlibError(f"Only EARS has tasks, and the corpus is {corpus}. Name the corpus ears.")
    return [TASKS[task] if name in TASKS.values() else name for name in listed]


def by_paper(names: Sequence[str]) -> tuple[list[str], list[str]]:
    """For a chapter on both papers: the corpora of short clips, and EARS and its stand-ins."""
    long = [name for name in names if get_corpus(name).emotion_sets]
    return [name for name in names if name not in long], long


def is_present(name: str) -> bool:
    """Whether the corpus can be read without fetching anything."""
    return not to_fetch(name)


def load_clips(name: str, emotions: Sequence[str] | None = None) -> pd.DataFrame:
    """The clip table of a corpus, checked, with all its emotions or only the given ones.

    While the book is built or tested, ``demo`` stands in for a corpus that is absent, and the
    ``corpus`` column says so. At any other time an absent corpus is an error.
    """
    corpus = get_corpus(name)
    for emotion in emotions or ():
        require_known(f"{corpus.title} emotion", emotion, corpus.emotions)
    if name != "demo" and is_present(name):
        clips = _read(corpus)
    elif name == "demo" or build():
        clips = demo_clips(corpus.sample_rate)
        if isinstance(corpus, Derived):  # with the columns that its protocols split by
            clips = clips.assign(split=clips["speaker"], origin=clips["sex"])
    else:
        raise absent(name)
    chosen = clips[clips["emotion"].isin(emotions or corpus.emotions)].reset_index(drop=True)
    if chosen.empty:
        raise TooFewClips(
            f"This copy of {corpus.title} has no clip of {', '.join(emotions or ())}."
        )
    return chosen if emotions else clips


def demo_clips(sample_rate: int) -> pd.DataFrame:
    """The clip table of ``demo``, synthesised at the given rate."""
    corpus = replace(demo.DEMO, sample_rate=sample_rate)
    return _read_generated(corpus, partial(demo.write, sample_rate=sample_rate))


def corpus_of(clips: pd.DataFrame) -> Corpus:
    """The corpus that a clip table came from."""
    return without_remark(clips["corpus"].iloc[0])


def without_remark(name: str) -> Corpus:
    """The corpus behind a name that may end in a remark, as ``emodb-altered`` does."""
    return get_corpus(name if Path(name).is_absolute() else REMARK.sub("", name))


def title(name: str) -> str:
    """What captions call a corpus, given its name or the ``corpus`` column of its clips."""
    original, *remark = [name] if Path(name).is_absolute() else REMARK.split(name)
    words = remark[0].replace("-", " ").replace("altered", "altered audio") if remark else ""
    return get_corpus(original).title + (f" ({words})" if words else "")


def short_title(name: str) -> str:
    """The same for a table's row, which has no room to say what a stand-in is."""
    return name if isinstance(get_corpus(name), StandIn) else title(name)


def absent(name: str) -> SerlibError:
    """The error for work that needs audio which is not there."""
    source = get_corpus(to_fetch(name)[0])
    if isinstance(source, Derived):
        return SerlibError(f"EmoBox's lists of clips are absent. Run `serlib fetch {name}`.")
    other_task = source is EARS and has_clips(EARS_SENTENCES)
    return SerlibError(
        f"{source.title} is not in {source.folder}. Run `serlib fetch {source.name}`, "
        "or set SERLIB_DATA to the folder that holds your corpora."
        + (" Only its other task is there, which you get with task sentences." * other_task)
    )


def _read(corpus: Corpus) -> pd.DataFrame:
    if isinstance(corpus, OwnCorpus):
        return corpus.read()
    if isinstance(corpus, Derived):
        clips = corpus.derive(*map(_read, corpus.sources)).sort_values("clip", ignore_index=True)
        altered = clips["corpus"].str.endswith("-altered").any()
        return clips.assign(corpus=corpus.name + "-altered" * int(altered))
    if isinstance(corpus, StandIn):
        clips = _read_generated(corpus, partial(corpus.write, _read(corpus.source)))
    else:
        clips = read_table(corpus, corpus.folder)
    if corpus.speaker_zips and len(clips) < corpus.n_clips:
        count = clips["speaker"].nunique()
        return clips.assign(corpus=f"{corpus.name}-{count}-speaker{'s' * (count > 1)}")
    if corpus.audio_digest not in (None, audio_digest(clips)):
        return clips.assign(corpus=f"{corpus.name}-altered")
    return clips


def _read_generated(corpus: Corpus, write: Callable[..., Path]) -> pd.DataFrame:
    try:
        return read_table(corpus, write())
    except SerlibError:  # a file in the cache is damaged
        return read_table(corpus, write(again=True))
