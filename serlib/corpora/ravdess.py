"""The speech of RAVDESS (Livingstone and Russo 2018, CC BY-NC-SA 4.0).

24 actors read two English sentences. The fields of ``03-01-05-02-01-02-12.wav`` are modality
(03 is audio only), channel (01 is speech, 02 song), emotion, intensity, sentence, repetition
and actor. Actors with even numbers are women.
"""

import re
from pathlib import PurePath

from serlib.corpora.corpus import Corpus, Label

EMOTIONS = ("neutral", "calm", "happiness", "sadness", "anger", "fear", "disgust", "surprise")


def read_name(file: PurePath) -> Label | None:
    if not (match := re.fullmatch(r"03-01-0([1-8])(?:-0[12]){3}-(\d\d)", file.stem)):
        return None
    code, actor = match.groups()
    return Label(match[0], actor, EMOTIONS[int(code) - 1])


RAVDESS = Corpus(
    name="ravdess",
    title="RAVDESS",
    emotions=tuple(sorted(EMOTIONS)),
    sample_rate=48_000,
    n_clips=1440,
    read_name=read_name,
    women=frozenset(f"{actor:02}" for actor in range(2, 25, 2)),
    audio_digest="43da9b8e65ceeeec",
    url="https://zenodo.org/records/1188976/files/Audio_Speech_Actors_01-24.zip",
    archive_hash="md5:bc696df654c87fed845eb13823edef8a",
    # EmoBox's six folds, so that scores can be set beside its leaderboard.
    test_speakers=(
        ("01", "11", "20", "21"),
        ("04", "10", "12", "14"),
        ("08", "09", "19", "23"),
        ("03", "05", "07", "24"),
        ("02", "15", "16", "18"),
        ("06", "13", "17", "22"),
    ),
)
