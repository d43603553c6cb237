"""Rebuilding the model that comes with serlib, and the scores on its card: ``make model``."""

import re
from dataclasses import replace

from serlib import corpora, scores
from serlib.evaluation import evaluate
from serlib.experiment import Experiment
from serlib.recognition.fitting import train
from serlib.recognition.saved import SHIPPED
from serlib.report import percent, with_interval

RECIPE = Experiment("three-corpora", "hardened")
CARD = SHIPPED / "card.md"


def card() -> str:
    """The card, with the rows of its table of scores computed from the siblings' predictions."""
    siblings = evaluate(replace(RECIPE, protocol="corpus")).predictions()
    rows = []
    for name, found in scores.left_out(siblings).items():
        recalls = found.groupby("emotion")[[*found]].apply(scores.accuracy)
        cells = [corpora.title(name), with_interval(found, scores.uar)]
        cells += [f"{recalls.idxmin()}, {percent(recalls.min())}"]
        cells += [f"{scores.calibration_error(found):.3f}"]
        rows.append(f"| {' | '.join(cells)} |\n")
    table = re.compile(r"(\| Left out .*\n.*\n)(\|.*\n)*")
    return table.sub(lambda old: old[1] + "".join(rows), CARD.read_text(encoding="utf-8"))


if __name__ == "__main__":
    train(RECIPE, SHIPPED)
    CARD.write_text(card(), encoding="utf-8")
