"""One experiment under several seeds, as one cell of a table."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from serlib.errors import TooFewClips
from serlib.evaluation import evaluate
from serlib.experiment import Experiment
from serlib.run import Run
from serlib.scores import Metric, best_fold


@dataclass(frozen=True)
class Repeats:
    """A run for each seed. If the corpus is too small there are none, and ``obstacle`` says why."""

    runs: tuple[Run, ...]
    obstacle: str = ""

    def predictions(self, side: str | None = None) -> pd.DataFrame:
        """Every seed's predictions in one table, with the column ``seed``."""
        tables = (run.predictions(side).assign(seed=run.experiment.seed) for run in self.runs)
        return pd.concat(tables, ignore_index=True)

    def best_on_hold_out(self) -> pd.DataFrame:
        """Under ``kim-lee``: the hold-out predictions of each seed's best model. Optimistic."""
        by_seed = self.predictions("hold-out").groupby("seed")
        return pd.concat([best_fold(table) for _, table in by_seed], ignore_index=True)

    def by_seed(self, metric: Metric) -> np.ndarray:
        """The score of each run, pooled over its folds."""
        return np.array([metric(run.predictions()) for run in self.runs])

    def mean(self, metric: Metric) -> float:
        return float(self.by_seed(metric).mean())


def repeat(
    experiment: Experiment,
    seeds: int,
    *,
    fresh: bool = False,
    device: str = "auto",
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Repeats:
    """Evaluate an experiment with its own seed and those that follow. A smoke run has one."""
    experiments = (
        replace(experiment, seed=(experiment.seed + step) % 2**32)
        for step in range(1 if experiment.quick else seeds)
    )
    run = partial(evaluate, fresh=fresh, device=device, jobs=jobs, scheduler=scheduler)
    try:
        runs = tuple(map(run, experiments))
    except TooFewClips as error:
        return Repeats((), str(error))
    return Repeats(runs)
