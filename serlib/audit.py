"""What the sides of a split have in common. Explained in the chapter "Leakage"."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

from serlib.corpora.corpus import UNKNOWN
from serlib.errors import SerlibError
from serlib.features import FrontEnd, extract

NEAR = 0.85  # the correlation of two outlines from which they are probably one recording


@dataclass(frozen=True)
class Audit:
    """The findings. A pair is a ``clip``, its ``twin`` on another side, and a ``similarity``."""

    shared_speakers: list[str] | None
    """None if the table names no speakers."""
    exact: pd.DataFrame
    """Pairs with the very same samples."""
    near: pd.DataFrame
    """Pairs that are probably one recording, re-encoded, resampled or otherwise edited."""

    def summary(self) -> str:
        """The findings in a few words, to stand beside a score."""
        if self.shared_speakers is None:
            findings = ["speakers unknown"]
        else:
            findings = [_count(len(self.shared_speakers), "shared speaker")]
        findings += [_count(len(self.exact), "exact duplicate")]
        return ", ".join([*findings, _count(len(self.near), "likely duplicate")])


def audit(clips: pd.DataFrame, *, jobs: int | None = None) -> Audit:
    """Look for speakers and recordings that are on more than one side of a split.

    ``clips`` is a clip table with a ``split`` column, which names each clip's side or fold.
    """
    if "split" not in clips or clips["split"].nunique() < 2:
        raise SerlibError("An audit needs a split or fold column with two or more values.")
    clips = clips.reset_index(drop=True)
    n_sides = clips.groupby("speaker")["split"].nunique()
    known = list(n_sides.index) != [UNKNOWN]
    pairs = nearest_across(clips, jobs=jobs)
    pairs = pairs[pairs["similarity"] >= NEAR].sort_values("similarity", ascending=False)
    # Two clips that are each other's nearest are one finding.
    pairs = pairs[~pd.DataFrame(np.sort(pairs[["clip", "twin"]]), pairs.index).duplicated()]
    same = pairs.pop("same_samples")
    return Audit(
        list(n_sides.index[n_sides > 1]) if known else None,
        pairs[same].reset_index(drop=True),
        pairs[~same].reset_index(drop=True),
    )


def nearest_across(clips: pd.DataFrame, *, jobs: int | None = None) -> pd.DataFrame:
    """For each clip, the most similar clip on any other side, and their outlines' correlation."""
    outlines = extract(clips, FrontEnd(), ["outline"], jobs=jobs)["outline"]
    sides, digests, ids = (clips[name].to_numpy() for name in ("split", "digest", "clip"))
    twins = np.zeros(len(clips), int)
    for side in set(sides):
        own, others = np.flatnonzero(sides == side), np.flatnonzero(sides != side)
        search = NearestNeighbors(n_neighbors=1).fit(outlines[others])
        twins[own] = others[search.kneighbors(outlines[own], return_distance=False)[:, 0]]
    copies = clips["copy"].to_numpy() if "copy" in clips else np.zeros(len(clips))
    same = (digests == digests[twins]) & (copies == copies[twins])
    similarity = np.where(same, 1, np.einsum("ij,ij->i", outlines, outlines[twins]))
    return pd.DataFrame(
        {"clip": ids, "twin": ids[twins], "similarity": similarity, "same_samples": same}
    )


def _count(number: int, thing: str) -> str:
    return f"{number or 'no'} {thing}{'s' * (number != 1)}"
