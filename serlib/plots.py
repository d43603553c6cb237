"""The look of the book's figures, and the plots that more than one chapter draws."""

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


def panels(
    rows: int, columns: int, *, height: float, sharex: bool = False, sharey: bool = False
) -> tuple[Figure, np.ndarray]:
    """A figure as wide as the page, and its axes as a (rows, columns) array."""
    sns.set_theme("paper", "ticks", rc={"axes.spines.top": False, "axes.spines.right": False})
    return plt.subplots(
        rows,
        columns,
        figsize=(7.5, height),
        sharex=sharex,
        sharey=sharey,
        squeeze=False,
        layout="constrained",
    )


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
        annot=counts,
        fmt="d",
        cmap="Blues",
        cbar=False,
        square=True,
        ax=axes,
    )
    axes.set(title=title, xlabel="Predicted", ylabel="True")
    axes.set_xticklabels(emotions, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticklabels(emotions, rotation=0)
