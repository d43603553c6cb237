"""Emo-DB: the Berlin Database of Emotional Speech (Burkhardt et al. 2005, CC BY 4.0).

Ten actors read ten German sentences. In ``03a01Fa.wav``, 03 is the speaker, a01 the sentence,
F the first letter of the emotion's German name, and the last letter the take.
"""

import re
from pathlib import PurePath

from serlib.corpora.corpus import Corpus, Label

EMOTIONS = {
    "w": "anger",  # Wut
    "l": "boredom",  # Langeweile
    "e": "disgust",  # Ekel
    "a": "fear",  # Angst
    "f": "happiness",  # Freude
    "n": "neutral",
    "t": "sadness",  # Trauer
}


def read_name(file: PurePath) -> Label | None:
    if not (match := re.fullmatch(r"(\d\d)[ab]\d\d([wleafnt])[a-z]", file.stem.lower())):
        return None
    speaker, letter = match.groups()
    return Label(match[0], speaker, EMOTIONS[letter])


EMODB = Corpus(
    name="emodb",
    title="Emo-DB",
    emotions=tuple(sorted(EMOTIONS.values())),
    sample_rate=16_000,
    n_clips=535,
    read_name=read_name,
    women=frozenset(["08", "09", "13", "14", "16"]),
    audio_digest="d428567fb49eab93",
    url="https://zenodo.org/records/7447302/files/emodb.zip",
    archive_hash="md5:9d21362dbc5676ef3ab4745d83ced0db",
)
