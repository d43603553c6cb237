"""From a clip table to a model's inputs. Explained in the chapter "Features".

A front end turns a recording into the inputs that a model names. Each paper has one, and the
pretrained encoders share a third.
"""

from collections.abc import Sequence
from dataclasses import replace

from serlib.encoders.pooler import Pooler
from serlib.errors import SerlibError, require_known
from serlib.features import emoformer, kim_lee
from serlib.features.emoformer import Segmenter
from serlib.features.extraction import CLIP_ROW, AnyFrontEnd, extract
from serlib.features.kim_lee import FrontEnd

__all__ = ["CLIP_ROW", "AnyFrontEnd", "FrontEnd", "Pooler", "Segmenter", "extract", "front_end_for"]


def front_end_for(inputs: Sequence[str], corpus: str) -> FrontEnd | Segmenter:
    """The front end that gives these inputs, with its default settings for a corpus."""
    for name in inputs:
        require_known("network input", name, [*kim_lee.INPUTS, *emoformer.INPUTS])
    if kim_lee.INPUTS.keys() >= set(inputs):
        if "statistics" in inputs:  # the plain baselines get all the features
            return replace(FrontEnd.of(corpus), features=tuple(kim_lee.FEATURES))
        return FrontEnd.of(corpus)
    if "xvector" in inputs and corpus == "three-corpora":
        raise SerlibError("Each x-vector network has heard one of these corpora. Name just one.")
    if emoformer.INPUTS.keys() >= set(inputs):
        return Segmenter.of(corpus)
    raise SerlibError(f"A model cannot mix the two papers' inputs: {', '.join(inputs)}.")
