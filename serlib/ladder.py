"""Pricing leaks: the scores on a ladder of protocols, and what each step between them costs."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from serlib import plots, scores


def climb_down(
    rungs: Mapping[str, pd.DataFrame], steps: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each rung's UAR, and what each step to the next takes away, in points with 95% intervals.

    ``rungs`` holds predictions, from the leakiest down. ``steps`` names what is removed each time.
    """
    levels = {
        name: (scores.uar(table), *scores.intervals(table)["uar"]) for name, table in rungs.items()
    }
    costs = {
        name: (scores.uar(upper) - scores.uar(lower), *scores.difference_interval(upper, lower))
        for name, (upper, lower) in zip(steps, pairwise(rungs.values()), strict=True)
    }
    columns = ["points", "low", "high"]
    return (
        100 * pd.DataFrame.from_dict(levels, orient="index", columns=columns),
        100 * pd.DataFrame.from_dict(costs, orient="index", columns=columns),
    )


def draw(levels: pd.DataFrame, costs: pd.DataFrame, title: str) -> Figure:
    """A bar for each rung, and between each two the step's cost with its interval."""
    figure, ((left, right),) = plots.panels(1, 2, height=0.9 + 0.55 * len(levels))
    heights = np.arange(len(levels))
    floor = np.minimum(levels["points"], levels["points"].iloc[-1])
    left.barh(heights, levels["points"], 0.55, color="#cc6677", linewidth=0)
    left.barh(heights, floor, 0.55, color="#b8c4d0", linewidth=0)
    left.hlines(heights, levels["low"], levels["high"], color=plots.INK)
    for y, points in zip(heights, levels["points"], strict=True):
        left.text(2, y, f"{points:.1f}", va="center", weight="bold")
    left.set_yticks(heights, levels.index)
    left.set(xlim=(0, 100), xlabel="UAR (%)")

    between = heights[1:] - 0.5
    right.axvline(0, color="grey", linestyle=":")
    right.hlines(between, costs["low"], costs["high"], color=plots.INK)
    right.plot(costs["points"], between, "o", color=plots.INK)
    for y, points in zip(between, costs["points"], strict=True):
        right.text(points, y - 0.13, f"{points:+.1f}", ha="center", weight="bold")
    right.set_yticks(between, costs.index)
    right.tick_params(left=False, labelleft=False, labelright=True)
    right.spines["left"].set_visible(False)
    right.set(xlabel="What the step is worth (points)")
    for panel in (left, right):
        panel.set_ylim(len(levels) - 0.5, -0.5)
    figure.suptitle(title, size="medium")
    return figure
