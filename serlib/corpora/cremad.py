"""CREMA-D (Cao et al. 2014, ODbL and DbCL).

91 actors read twelve English sentences. The fields of ``1001_DFA_ANG_XX.wav`` are actor,
sentence, emotion and intensity.
"""

import re
from pathlib import PurePath

from serlib.corpora.corpus import Corpus, Label

EMOTIONS = {
    "ang": "anger",
    "dis": "disgust",
    "fea": "fear",
    "hap": "happiness",
    "neu": "neutral",
    "sad": "sadness",
}
WOMEN = {2, 3, 4, 6, 7, 8, 9, 10, 12, 13, 18, 20, 21, 24, 25, 28, 29, 30, 37, 43, 46, 47, 49, 52}
WOMEN |= {53, 54, 55, 56, 58, 60, 61, 63, 72, 73, 74, 75, 76, 78, 79, 82, 84, 89, 91}
SILENT = "1076_mti_sad_xx"  # all zeros in the release, so it is left out
COMMIT = "1658cd342dff90010aa843eaeebd53610a08b1dc"


def read_name(file: PurePath) -> Label | None:
    clip = re.sub("_x$", "_xx", file.stem.lower())  # older copies have 1040_ITH_SAD_X
    match = re.fullmatch(rf"(10\d\d)_[a-z]{{3}}_({'|'.join(EMOTIONS)})_(?:lo|md|hi|xx)", clip)
    if not match or clip == SILENT:
        return None
    actor, code = match.groups()
    return Label(clip, actor, EMOTIONS[code])


CREMAD = Corpus(
    name="cremad",
    title="CREMA-D",
    emotions=tuple(EMOTIONS.values()),
    sample_rate=16_000,
    n_clips=7441,
    read_name=read_name,
    women=frozenset(str(1000 + number) for number in WOMEN),
    audio_digest="3cb54209b1ea14b0",
    url=f"https://github.com/CheyneyComputerScience/CREMA-D/archive/{COMMIT}.zip",
    lfs_url=f"https://media.githubusercontent.com/media/CheyneyComputerScience/CREMA-D/{COMMIT}",
)
