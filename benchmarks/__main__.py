"""Run the named benchmarks, or all of them. Use a quiet machine that has the three corpora."""

import argparse
from collections.abc import Callable
from functools import partial

from benchmarks import costs, features, growth, interfaces, prediction, rival, training
from serlib.environment import results_folder
from serlib.errors import require_known
from serlib.records import Record

BENCHMARKS: dict[str, Callable[[], Record]] = {
    "features": features.against_librosa,
    "profile-features": features.profile,
    "training-emodb": partial(training.kim_lee, "emodb"),
    "training-cremad": partial(training.kim_lee, "cremad", epochs=1),
    **{f"training-cremad-{n}": partial(training.kim_lee_tenfold, n) for n in range(1, 6)},
    "training-emoformer": partial(training.emoformer, "cremad-long"),
    "training-emoformer-cremad": partial(training.emoformer, "cremad"),
    "profile-training": training.profile,
    "rival": rival.against_nkululeko,
    "interfaces": interfaces.every_interface,
    "profile-prediction": prediction.profile,
    "networks": interfaces.networks,
    "book": interfaces.book,
    "growth": growth.many_clips,
    "ears": growth.long_clips,
    "costs": costs.of_every_model,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", default=[*BENCHMARKS], help=", ".join(BENCHMARKS))
    parser.add_argument("--store", action="store_true", help="replace what the book shows")
    options = parser.parse_args()
    for name in options.names:
        require_known("benchmark", name, BENCHMARKS)
    for name in options.names:
        record = BENCHMARKS[name]()
        summary = record.made.get("seconds") or record.tables["table"].to_string()
        print(f"\n{name}\n{summary}", flush=True)
        if options.store:
            record.save(results_folder() / f"speed_{name}")


if __name__ == "__main__":
    main()
