"""The emotional speech of EARS (Richter et al. 2024, CC BY-NC 4.0).

107 speakers do two tasks in each of 23 emotions. In ``freeform`` they choose their own words.
In ``sentences`` they read one text for each emotion, so the words give the label away.
In ``p001/emo_anger_freeform.wav``, the folder is the speaker.
"""

import re
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from serlib.corpora.corpus import Corpus, Label

# The sets of EmoFormer's Table III.
FIVE = ("adoration", "anger", "fear", "neutral", "sadness")
SEVEN = (*FIVE, "disappointment", "pain")
TEN = (*SEVEN, "disgust", "distress", "guilt")
ALL = (
    *(*TEN, "amazement", "amusement", "confusion", "contentment", "cuteness", "desire"),
    *("ecstasy", "embarrassment", "interest", "pride", "realization", "relief", "serenity"),
)
SPELLING = {"embarassment": "embarrassment", "extasy": "ecstasy"}  # the release's, and ours
SPEAKERS = tuple(f"p{number:03}" for number in range(1, 108))


def read_name(task: str, file: PurePath) -> Label | None:
    match = re.fullmatch(rf"emo_([a-z]+)_{task}", file.stem.lower())
    emotion = SPELLING.get(match[1], match[1]) if match else None
    speaker = file.parent.name.lower().removesuffix(".zip")
    if emotion not in ALL or speaker not in SPEAKERS:
        return None
    return Label(f"{speaker}_{emotion}_{task}", speaker, str(emotion))


EARS = Corpus(
    name="ears",
    title="EARS",
    emotions=tuple(sorted(ALL)),
    sample_rate=48_000,
    n_clips=len(SPEAKERS) * len(ALL),
    read_name=partial(read_name, "freeform"),
    url="https://github.com/facebookresearch/ears_dataset/releases/download/dataset",
    speaker_zips=SPEAKERS,
    emotion_sets=(FIVE, SEVEN, TEN, ALL),
)
EARS_SENTENCES = replace(
    EARS,
    name="ears-sentences",
    title="EARS sentences",
    read_name=partial(read_name, "sentences"),
    folder_name="ears",
)
TASKS = {"freeform": EARS.name, "sentences": EARS_SENTENCES.name}
