"""The look of the book's figures, and the plots that more than one chapter draws."""

from collections.abc import Iterable, Sequence
from itertools import count

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart, with two of Paul Tol's.
COLOURS = {
    "anger": "#d55e00",
    "boredom": "#999933",
    "calm": "#56b4e9",
    "disgust": "#009e73",
    "fear": "#cc79a7",
    "happiness": "#e69f00",
    "neutral": "#777777",
    "sadness": "#0072b2",
    "surprise": "#332288",
}
MARKERS = dict(zip(COLOURS, "^<>sXPovD", strict=True))
INK = "#33475b"  # for whatever is not an emotion
PAPER = "#882255"  # for the papers' numbers
SERIES = ((INK, "o"), ("#cc6677", "s"), ("#44aa99", "^"))  # a colour and a marker for each model
ARROW = {"arrowstyle": "-|>", "color": INK, "shrinkA": 0, "shrinkB": 0}
# For each protocol: a colour, a marker, and its words in a legend.
PROTOCOL_STYLES = {
    "emoformer-counts": ("#cc6677", "s", "emoformer-counts: recordings shared, optimistic"),
    "emoformer-text": ("#b39b1e", "D", "emoformer-text: speakers shared, optimistic"),
    "kim-lee": ("#44aa99", "^", "kim-lee: speakers shared"),
    "speaker": (INK, "o", "speaker: unseen speakers"),
}


def colours(emotions: Iterable[str]) -> dict[str, str]:
    """Each emotion's colour. A reader's own labels get those that are left."""
    return _own_or_spare(emotions, COLOURS)


def markers(emotions: Iterable[str]) -> dict[str, str]:
    """Each emotion's marker, in the same way."""
    return _own_or_spare(emotions, MARKERS, shift=1)


def _own_or_spare(emotions: Iterable[str], known: dict[str, str], shift: int = 0) -> dict[str, str]:
    names = sorted(set(emotions))
    spare = [x for name, x in known.items() if name not in names] or [*known.values()]
    # Once they repeat, the markers do so a step later, so that a pair does not.
    others = (spare[(n + shift * (n // len(spare))) % len(spare)] for n in count())
    return {name: known.get(name) or next(others) for name in names}


def panels(
    rows: int, columns: int, *, height: float, sharex: bool = False, sharey: bool = False
) -> tuple[Figure, np.ndarray]:
    """A figure as wide as the page, and its axes as a (rows, columns) array."""
    sns.set_theme("paper", "ticks", rc={"axes.spines.top": False, "axes.spines.right": False})
    plt.rcParams["text.parse_math"] = False  # a label with dollar signs is no formula
    return plt.subplots(
        rows,
        columns,
        figsize=(7.5, height),
        sharex=sharex,
        sharey=sharey,
        squeeze=False,
        layout="constrained",
    )


def flow_chart(axes: Axes, x: float, top: int, boxes: Sequence[str], colour: str) -> None:
    """A column of boxes joined by arrows, one unit apart, on axes whose y points down."""
    for y, text in enumerate(boxes, start=top):
        box = {"boxstyle": "round,pad=0.4", "fc": colour, "ec": INK}
        axes.text(x, y, text, ha="center", va="center", bbox=box)
        if y > top:
            axes.annotate("", (x, y - 0.32), (x, y - 1), arrowprops=ARROW, zorder=0)


def confusion_matrix(predictions: pd.DataFrame, axes: Axes, title: str) -> None:
    """Clip counts by true and predicted emotion, shaded by their share of the row."""
    emotions = [column.removeprefix("p_") for column in predictions.filter(regex="^p_")]
    counts = pd.crosstab(predictions["emotion"], predictions["predicted"])
    counts = counts.reindex(index=emotions, columns=emotions, fill_value=0)
    shares = counts.div(counts.sum(axis="columns").clip(lower=1), axis="index")
    sns.heatmap(
        shares,
        vmin=0,
        vmax=1,
        annot=counts if len(emotions) <= 10 else None,  # more would not be legible
        xticklabels=True,
        yticklabels=True,
        fmt="d",
        cmap="Blues",
        cbar=False,
        square=True,
        ax=axes,
    )
    axes.set(title=title, xlabel="Predicted", ylabel="True")
    assert isinstance(axes.figure, Figure)
    axes.figure.set_layout_engine("compressed")  # or square panels push a label off the edge
    axes.set_xticklabels(emotions, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticklabels(emotions, rotation=0)
