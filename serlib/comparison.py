"""EmoFormer's tables: for each row, the paper's scores and ours under each protocol."""

from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pandas as pd

from serlib import corpora, plots, scores
from serlib.repeats import Repeats
from serlib.report import show_figure, show_table
from serlib.run import Run

Grid = Mapping[Hashable, Mapping[str, Repeats]]  # by row, then by protocol
Quoted = Mapping[Hashable, Sequence[float]]  # by row, in the order of METRICS
METRICS = {"P": scores.precision, "R": scores.uar, "F1": scores.f1, "Acc.": scores.accuracy}


def runs_in(grid: Grid) -> list[Run]:
    return [run for row in grid.values() for cell in row.values() for run in cell.runs]


def show_comparison(grid: Grid, theirs: Quoted, caption: str, *, anchor: str = "") -> None:
    """A table of mean scores over the seeds. An empty cell points to its reason in the caption."""
    n_metrics = max(map(len, theirs.values()), default=len(METRICS))
    metrics = dict(list(METRICS.items())[:n_metrics])
    obstacles: dict[str, str] = {}
    rows = {}
    for label, cells in grid.items():
        quoted = zip(
            metrics, theirs.get(label, [np.nan] * n_metrics if theirs else []), strict=False
        )
        row: dict[tuple[str, str], object] = {("Paper (EARS)", name): x for name, x in quoted}
        for protocol, cell in cells.items():
            if cell.obstacle:
                obstacles.setdefault(cell.obstacle, f"({ascii_lowercase[len(obstacles)]})")
            for name, metric in metrics.items():
                row[protocol, name] = obstacles.get(cell.obstacle) or f"{cell.mean(metric):.2f}"
        rows[_without_paths(label)] = row
    caption += " Precision (P), recall (R) and F1 are means over the emotions, so R is the UAR."
    caption += "".join(f" {mark} Empty. {reason}" for reason, mark in obstacles.items())
    show_table(pd.DataFrame.from_dict(rows, orient="index"), caption, runs_in(grid), anchor=anchor)


def plot_comparison(grid: Grid, theirs: Quoted, caption: str) -> None:
    """The same rows' UAR, with an interval over speakers and a tick for each seed."""
    if not runs_in(grid):
        return
    figure, ((panel,),) = plots.panels(1, 1, height=1.1 + 0.42 * len(grid))
    for y, (label, cells) in enumerate(grid.items()):
        panel.axhspan(y - 0.5, y + 0.5, color="#f2f2f2" if y % 2 else "none", linewidth=0, zorder=0)
        if label in theirs:
            panel.plot(100 * theirs[label][1], y, "*", c=plots.PAPER, ms=9, label="paper, on EARS")
        for number, (protocol, cell) in enumerate(cells.items()):
            if cell.runs:
                height = y + 0.27 * (number - (len(cells) - 1) / 2)
                colour, marker, words = plots.PROTOCOL_STYLES[protocol]
                each = 100 * cell.by_seed(scores.uar)
                interval = np.multiply(100, scores.intervals(cell.predictions())["uar"])
                panel.plot(interval, [height] * 2, color=colour)
                panel.plot(each, [height] * len(each), "|", color=colour)
                panel.plot(each.mean(), height, marker, color=colour, ms=4.5, label=words)
    names = [", ".join(x) if isinstance(x, tuple) else str(x) for x in map(_without_paths, grid)]
    panel.set_yticks(range(len(grid)), names)
    panel.set(xlabel="UAR (%)", xlim=(0, 101), ylim=(len(grid) - 0.5, -0.5))
    handles, labels = panel.get_legend_handles_labels()
    legend = dict(zip(labels, handles, strict=True))
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=2, frameon=False)
    show_figure(
        figure,
        f"{caption} Lines are 95% intervals over speakers, and each tick is one seed.",
        runs_in(grid),
        alt="A dot plot of the UAR for each row and protocol, beside the paper's figure.",
    )


def _without_paths(label: Hashable) -> Hashable:
    """A reader's own corpus is named by its whole path, which is too long for a row."""
    if not isinstance(label, tuple):
        return label
    return tuple(corpora.title(part) if Path(part).is_absolute() else part for part in label)
