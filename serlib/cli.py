"""The ``serlib`` command. Each command imports what it needs, so that ``--help`` is instant."""

import argparse
import json
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from serlib.arguments import make_parser
from serlib.errors import SerlibError, require_known
from serlib.files import COLUMNS, with_columns
from serlib.parameters import read_parameter
from serlib.text import printable

if TYPE_CHECKING:
    from serlib.experiment import Experiment


def show(line: str) -> None:
    print(printable(line))


def warn(line: str) -> None:
    print("serlib:", *map(printable, line.splitlines()), file=sys.stderr)


def book(options: argparse.Namespace) -> None:
    from serlib.book import build_book

    print(build_book(options.out, options.build))


def fetch(options: argparse.Namespace) -> None:
    from serlib.corpora import CORPORA, download, emobox, names, sources_of

    name = options.name.lower()
    require_known("corpus", name, (known for known in CORPORA if sources_of(known)[0].url))
    for source in sources_of(*names(name, options.task)):
        print(download.fetch(source))
    for each in emobox.lists_of(name):
        print(download.fetch_list(each))


def corpus_in(options: argparse.Namespace) -> str:
    """The corpus with its column names, after a warning of whatever is doubtful about it."""
    from serlib import corpora
    from serlib.corpora.own import remarks

    columns = {name: getattr(options, f"{name}_column") for name in COLUMNS}
    name = with_columns(options.corpus, **columns)
    for remark in remarks(corpora.load_clips(name)) if corpora.is_own(name) else ():
        warn(f"warning: {remark}.")
    return name


def experiment_in(options: argparse.Namespace, **more: Any) -> Experiment:
    from serlib.experiment import Experiment
    from serlib.models import MODELS

    names = ("model", "emotions", "seed", "augmentations", "encoders", "epochs", "task")
    settings = {name: getattr(options, name) for name in names}
    # Names may come with spaces between them, or with commas, or both.
    settings |= {name: ",".join(x) + "," for name, x in settings.items() if isinstance(x, list)}
    require_known("model", options.model, MODELS)  # before any audio is read
    experiment = Experiment(corpus_in(options), **settings, **more)
    if experiment.epochs and not experiment.architecture:
        raise SerlibError(f"--epochs is for the networks. {options.model} is fitted in one step.")
    return experiment


def hardware_in(options: argparse.Namespace) -> dict[str, Any]:
    names = (name for name in ("device", "jobs", "scheduler") if name in options)
    return {name: read_parameter(name, getattr(options, name)) for name in names}


def evaluate(options: argparse.Namespace) -> None:
    from serlib import evaluation

    experiment = experiment_in(options, protocol=options.protocol)
    run = evaluation.evaluate(experiment, fresh=options.fresh, **hardware_in(options))
    summary = run.summary()
    if options.json:
        print(json.dumps(summary))
        return
    show(f"{summary['model']} on {run.corpus_title}: {summary['split']} ({summary['protocol']})")
    print(f"Clips: {summary['clips']}, speakers: {summary['speakers']}, folds: {summary['folds']}")
    show(f"Emotions: {', '.join(summary['emotions'])}")
    for label, key in (("UAR", "uar"), ("Accuracy", "accuracy")):
        ends = summary[f"{key}_interval"]
        interval = f"95% interval {ends[0]:.1%} to {ends[1]:.1%}" if ends else "no interval"
        print(f"{label:9}{summary[key]:6.1%}  ({interval})")
    print(f"Run: {run.origin}")


def train(options: argparse.Namespace) -> None:
    from serlib.recognition import fitting, saved

    saved.check_destination(options.out.expanduser())
    model = fitting.train(experiment_in(options), options.out, **hardware_in(options))
    show(f"{model.model}, fitted on the {model.made['clips']} clips of {model.made['corpus']}")
    show(f"Emotions: {', '.join(model.emotions)}")
    show(f"Saved in {options.out}. For a score, run `serlib evaluate` with the same settings.")


def predict(options: argparse.Namespace) -> int:
    from serlib.recognition import prediction, printing, saved

    model = saved.SavedModel.load((options.model or saved.SHIPPED).expanduser())
    settings = {"encoders": options.encoders, **hardware_in(options)}
    faults = []

    def note_fault(result: dict[str, Any]) -> dict[str, Any]:
        if "error" in result:
            faults.append(result)
            warn(result["error"])
        return result

    results = map(note_fault, prediction.predict(options.recordings, model, **settings))
    getattr(printing, f"print_{options.format}")(results, model.emotions)
    return 1 if faults else 0


def audit(options: argparse.Namespace) -> None:
    from serlib.audit import audit
    from serlib.corpora import load_clips

    findings = audit(load_clips(corpus_in(options)))
    print(f"Across the sides: {findings.summary()}")
    if findings.shared_speakers:
        show(f"Shared speakers: {', '.join(findings.shared_speakers)}")
    for kind, pairs in (("Exact", findings.exact), ("Likely", findings.near)):
        for clip, twin, similarity in pairs.itertuples(index=False):
            show(f"{kind} duplicate ({similarity:.2f}): {clip} and {twin}")


def reproduce(options: argparse.Namespace) -> None:
    from serlib.reproduce import reproduce

    for line in reproduce(**hardware_in(options)):
        print(line, flush=True)


COMMANDS: dict[str, Callable[[argparse.Namespace], int | None]] = {
    command.__name__: command
    for command in (book, fetch, evaluate, train, predict, audit, reproduce)
}


def main(arguments: Sequence[str] | None = None) -> int:
    options = make_parser().parse_args(arguments)
    try:
        return COMMANDS[options.command](options) or 0
    except BrokenPipeError:  # as after `| head`
        sys.stdout = None
        return 141
    except (SerlibError, OSError) as error:
        warn(str(error))
        return 1
    except KeyboardInterrupt:
        print(
            "serlib: interrupted. Finished folds and downloads are kept for next time.",
            file=sys.stderr,
        )
        return 130
