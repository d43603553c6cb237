"""Where the time of a prediction goes."""

import cProfile

import pandas as pd

from benchmarks.interfaces import MINUTES, write_speech
from benchmarks.measuring import empty_cache, record_of, shares_of
from serlib.recognition.prediction import predict
from serlib.records import Record

KINDS_OF_WORK = {
    "The encoder's dense layers": "_nn.linear>$",
    "Its convolutions and attention": "(conv1d|scaled_dot_product_attention)>$",
    "Finding the speech": ":find_speech$",
    "Decoding and resampling": "audio.py:stream$",
}


def profile() -> Record:
    """The shipped model on one core."""
    with empty_cache() as folder:
        write_speech(folder / "speech.wav", MINUTES[0])
        for _ in range(2):  # the first loads the encoder
            with cProfile.Profile() as profiler:
                list(predict(folder / "speech.wav", device="cpu", jobs=1))
    return record_of(pd.DataFrame({"share": shares_of(profiler, KINDS_OF_WORK, "_predict")}))
