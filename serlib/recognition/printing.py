"""Predictions as ``serlib predict`` prints them. Each line comes as soon as its file is done."""

import csv
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import wcwidth

from serlib.text import as_cell, printable

Result = dict[str, Any]


def print_json(results: Iterable[Result], emotions: Sequence[str]) -> None:
    for result in results:
        print(json.dumps(result), flush=True)


def print_csv(results: Iterable[Result], emotions: Sequence[str]) -> None:
    columns = ["file", "segment", "start", "end", "emotion", "uncertain", "doubts"]
    columns += [*(f"p_{emotion}" for emotion in emotions), "error"]
    writer = csv.DictWriter(sys.stdout, columns, lineterminator="\n")
    writer.writeheader()
    for result in results:
        writer.writerows({name: as_cell(x) for name, x in row.items()} for row in rows(result))


def print_table(results: Iterable[Result], emotions: Sequence[str]) -> None:
    width = max(map(wcwidth.width, [*emotions, "no speech"]))  # some scripts take two columns

    def print_line(emotion: str, probability: str, remark: str, place: str) -> None:
        line = f"{wcwidth.ljust(emotion, width)}  {probability:>11}  {remark:16}  {place}"
        print(printable(line), flush=True)

    print_line("Emotion", "Probability", "Uncertain", "Recording")
    for result in results:
        if "error" in result or not result["emotion"]:
            print_line("error" if "error" in result else "no speech", "", "", result["file"])
            continue
        for row in rows(result):
            whole = row["segment"] == "all"
            place = row["file"] if whole else f"  {clock(row['start'])} to {clock(row['end'])}"
            print_line(row["emotion"], f"{row['p_' + row['emotion']]:.0%}", row["doubts"], place)


def rows(result: Result) -> Iterator[dict[str, Any]]:
    """A flat row for the whole recording, and if it has several segments one for each."""
    segments = result.get("segments", [])
    whole = {"start": segments[0]["start"], "end": segments[-1]["end"]} if segments else {}
    for number, part in [("all", result | whole), *enumerate(segments * (len(segments) > 1), 1)]:
        plain = ("start", "end", "emotion", "uncertain", "error")
        yield {
            "file": result["file"],
            "segment": number,
            **{name: part[name] for name in plain if name in part},
            "doubts": ", ".join(part.get("doubts", [])),
            **{f"p_{name}": round(p, 4) for name, p in part.get("probabilities", {}).items()},
        }


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
