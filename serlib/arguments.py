"""What the ``serlib`` command accepts, and its help."""

import argparse
from pathlib import Path
from typing import NoReturn

from serlib.environment import Build
from serlib.files import COLUMNS


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def make_parser() -> Parser:
    parser = Parser(
        prog="serlib",
        description="Reproduce speech emotion recognition papers, score on unseen speakers, and "
        "find the emotions in your own recordings.",
        epilog="SERLIB_DATA holds the corpora, SERLIB_CACHE holds features and your runs, "
        "and SERLIB_OFFLINE=1 forbids downloading corpora.",
    )
    commands = parser.add_subparsers(required=True, dest="command", metavar="COMMAND")
    for name, meaning, groups in (
        ("book", "execute the notebooks and build the book", [_book]),
        ("fetch", "download and verify a corpus", [_fetch, _task]),
        ("evaluate", "cross-validate a model", [_experiment, _evaluate, _columns, _cluster]),
        ("train", "fit a model on all clips and save it", [_experiment, _out, _columns, _hardware]),
        ("predict", "find the emotions in recordings", [_predict, _hardware]),
        ("audit", "find what the sides of a split have in common", [_manifest, _columns]),
        ("reproduce", "train every stored run again and compare", [_cluster]),
    ):
        command = commands.add_parser(name, help=meaning, description=f"{meaning.capitalize()}.")
        for add_to in groups:
            add_to(command)
    return parser


def _book(command: Parser) -> None:
    command.set_defaults(build=Build.READ)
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


def _fetch(command: Parser) -> None:
    command.add_argument("name", metavar="NAME", help="emodb, ravdess, cremad or ears")


def _experiment(command: Parser) -> None:
    command.add_argument(
        "corpus",
        metavar="CORPUS",
        help="a manifest, a folder with a subfolder for each emotion, or a name such as emodb",
    )
    command.add_argument("--model", default="fast", help="fast (default), hardened, best, svm, ...")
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
        help="a Whisper or wav2vec 2.0 on the hub or in a folder, as NAME or NAME:3-8",
    )
    command.add_argument("--epochs", metavar="N", help="for a network (default: its own recipe's)")
    command.add_argument("--seed", default=0, metavar="N", help="default: 0")
    _task(command)


def _evaluate(command: Parser) -> None:
    command.add_argument(
        "--protocol",
        default="speaker",
        help="speaker (default), speaker-adapted, given, kim-lee, emoformer-counts, ...",
    )
    command.add_argument("--fresh", action="store_true", help="train even if a run is stored")
    command.add_argument("--json", action="store_true", help="print one JSON object")


def _out(command: Parser) -> None:
    meaning = "a new or empty folder, or a model to replace"
    command.add_argument("--out", type=Path, required=True, metavar="DIR", help=meaning)


def _predict(command: Parser) -> None:
    command.set_defaults(format="table")
    command.add_argument("recordings", nargs="+", metavar="FILE_OR_FOLDER")
    meaning = "a folder from `serlib train` (default: the model that comes with serlib)"
    command.add_argument("--model", type=Path, metavar="DIR", help=meaning)
    meaning = "the model's encoder in a folder, for a machine with no network"
    command.add_argument("--encoders", action="append", metavar="DIR", help=meaning)
    formats = command.add_mutually_exclusive_group()
    for name, meaning in (("json", "one object a line"), ("csv", "a row a file and segment")):
        formats.add_argument(
            f"--{name}", dest="format", action="store_const", const=name, help=meaning
        )


def _manifest(command: Parser) -> None:
    command.add_argument("corpus", metavar="MANIFEST", help="with a split or fold column")


def _columns(command: Parser) -> None:
    group = command.add_argument_group("if your manifest calls a column something else")
    for name in COLUMNS:
        group.add_argument(f"--{name}-column", metavar="NAME")


def _task(command: Parser) -> None:
    command.add_argument("--task", type=str.lower, help="for ears: freeform (default) or sentences")


def _hardware(command: Parser) -> None:
    command.add_argument("--device", default="auto", help="auto (default), cpu, cuda or cuda:N")
    command.add_argument("--jobs", metavar="N", help="tasks at a time (default: one a core)")


def _cluster(command: Parser) -> None:
    _hardware(command)
    meaning = "a Dask cluster to do the work, as tcp://host:8786"
    command.add_argument("--scheduler", metavar="ADDRESS", help=meaning)
