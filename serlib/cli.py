"""The ``serlib`` command. Each command imports what it needs, so that ``--help`` is instant."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from serlib.environment import Build
from serlib.errors import SerlibError, require_known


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


def evaluate(options: argparse.Namespace) -> None:
    from serlib import evaluation
    from serlib.experiment import Experiment

    settings = ["corpus", "model", "protocol", "emotions", "seed", "augmentations"]
    settings += ["encoders", "task"]
    experiment = Experiment(**{name: getattr(options, name) for name in settings})
    run = evaluation.evaluate(
        experiment, fresh=options.fresh, device=options.device, jobs=options.jobs
    )
    summary = run.summary()
    if options.json:
        print(json.dumps(summary))
        return
    print(f"{summary['model']} on {run.corpus_title}: {summary['split']} ({summary['protocol']})")
    print(f"Clips: {summary['clips']}, speakers: {summary['speakers']}, folds: {summary['folds']}")
    print(f"Emotions: {', '.join(summary['emotions'])}")
    for label, key in (("UAR", "uar"), ("Accuracy", "accuracy")):
        ends = summary[f"{key}_interval"]
        interval = f"95% interval {ends[0]:.1%} to {ends[1]:.1%}" if ends else "one speaker"
        print(f"{label:9}{summary[key]:6.1%}  ({interval})")
    print(f"Run: {run.origin}")


def audit(options: argparse.Namespace) -> None:
    from serlib.audit import audit
    from serlib.corpora import load_clips

    findings = audit(load_clips(options.manifest))
    print(f"Across the sides: {findings.summary()}")
    if findings.shared_speakers:
        print(f"Shared speakers: {', '.join(findings.shared_speakers)}")
    for kind, pairs in (("Exact", findings.exact), ("Likely", findings.near)):
        for clip, twin, similarity in pairs.itertuples(index=False):
            print(f"{kind} duplicate ({similarity:.2f}): {clip} and {twin}")


def reproduce(options: argparse.Namespace) -> None:
    from serlib.reproduce import reproduce

    for line in reproduce(device=options.device, jobs=options.jobs):
        print(line, flush=True)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def make_parser() -> Parser:
    parser = Parser(
        prog="serlib",
        description="Reproduce speech emotion recognition papers, and score on unseen speakers.",
        epilog="SERLIB_DATA holds the corpora, SERLIB_CACHE holds features and your runs, "
        "and SERLIB_OFFLINE=1 forbids downloading corpora.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    hardware = Parser(add_help=False)
    hardware.add_argument("--device", default="auto", help="auto (default), cpu, cuda or cuda:N")
    hardware.add_argument("--jobs", metavar="N", help="folds at a time (default: one a core)")
    task = Parser(add_help=False)
    task.add_argument("--task", type=str.lower, help="for ears: freeform (default) or sentences")

    command = commands.add_parser("book", help="execute the notebooks and build the book")
    command.set_defaults(run=book, build=Build.READ)
    command.add_argument(
        "--out", type=Path, default="_build", metavar="DIR", help="default: _build"
    )
    modes = command.add_mutually_exclusive_group()
    for build, meaning in (
        (Build.STRICT, "fail if a stored result is out of date"),
        (Build.STORE, "train what is missing or out of date, and write it to book/results"),
    ):
        modes.add_argument(
            f"--{build}", dest="build", action="store_const", const=build, help=meaning
        )

    command = commands.add_parser("fetch", parents=[task], help="download and verify a corpus")
    command.set_defaults(run=fetch)
    command.add_argument("name", metavar="NAME", help="emodb, ravdess, cremad or ears")

    command = commands.add_parser(
        "evaluate", parents=[hardware, task], help="cross-validate a model"
    )
    command.set_defaults(run=evaluate)
    command.add_argument(
        "corpus",
        metavar="CORPUS",
        help="emodb, ravdess, cremad, ears, cremad-long, ravdess-long, demo, or a manifest",
    )
    command.add_argument("--model", default="fast", help="fast (default), best, svm, ...")
    command.add_argument(
        "--protocol",
        default="speaker",
        help="speaker (default), speaker-adapted, given, kim-lee, emoformer-counts, ...",
    )
    command.add_argument("--emotions", nargs="+", help="default: all, or the six of kim-lee")
    command.add_argument(
        "--augmentations",
        nargs="+",
        default="default",
        help="stretch, pitch, degrade or none (default: the model's own)",
    )
    command.add_argument(
        "--encoders",
        nargs="+",
        metavar="NAME",
        help="for fast: a Whisper or wav2vec 2.0 on the hub or in a folder, as NAME or NAME:3-8",
    )
    command.add_argument("--seed", default=0, metavar="N", help="default: 0")
    command.add_argument("--fresh", action="store_true", help="train even if a run is stored")
    command.add_argument("--json", action="store_true", help="print one JSON object")

    command = commands.add_parser("audit", help="find what the sides of a split have in common")
    command.set_defaults(run=audit)
    command.add_argument("manifest", metavar="MANIFEST", help="with a split or fold column")

    command = commands.add_parser(
        "reproduce", parents=[hardware], help="train every stored run again and compare"
    )
    command.set_defaults(run=reproduce)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = make_parser().parse_args(arguments)
    try:
        options.run(options)
    except (SerlibError, OSError) as error:
        print(f"serlib: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(
            "serlib: interrupted. Finished folds and downloads are kept for next time.",
            file=sys.stderr,
        )
        return 130
    return 0
