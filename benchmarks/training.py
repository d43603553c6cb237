"""Time ten folds of Kim & Lee's network: serlib's path against plain PyTorch.

Run it on a quiet machine. With ``--store`` the result replaces the one that the book shows.
"""

import argparse
import time

import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset
from tqdm import tqdm

from serlib import scores, store
from serlib.environment import results_folder
from serlib.evaluation import cross_validate, present_checks, split
from serlib.experiment import Experiment
from serlib.features import extract
from serlib.models.bilstm_cnn import BiLSTMCNN, CNNBranch
from serlib.models.classifiers import Scaler
from serlib.records import Record
from serlib.run import Run
from serlib.training import cross_entropy, warm_up_and_decay


class PlainCNNBranch(CNNBranch):
    """The same function in the textbook's order, with the ReLU first, on the whole batch."""

    def forward(self, spectrogram: torch.Tensor) -> torch.Tensor:
        maps = spectrogram[:, None]
        for convolution in list(self.convolutions)[::3]:
            maps = nn.functional.max_pool2d(convolution(maps).relu_(), 2)
        return self.output(torch.cat([maps.mean(dim=(2, 3)), maps.amax(dim=(2, 3))], dim=1))


def plain_folds(experiment: Experiment) -> pd.DataFrame:
    """The baseline: float32, a DataLoader, and one fold after another on all of torch's threads."""
    clips, folds = split(experiment)
    inputs = extract(clips, experiment.front_end, experiment.inputs)
    classes, recipe = np.array(experiment.classes), experiment.recipe
    labels = torch.tensor(np.searchsorted(classes, clips["emotion"].to_numpy(str)))
    predictions = []
    for number, fold in enumerate(tqdm(folds, "Plain PyTorch", unit="fold"), start=1):
        torch.manual_seed(number)
        scaler = Scaler.of({name: x[fold.train] for name, x in inputs.items()})
        data = TensorDataset(*map(torch.from_numpy, scaler(inputs)), labels)
        loader = DataLoader(TensorDataset(*data[fold.train]), recipe.batch_size, shuffle=True)
        network = BiLSTMCNN({name: x.shape[1:] for name, x in inputs.items()}, len(classes))
        network.cnn = PlainCNNBranch()
        optimiser = torch.optim.Adam(network.parameters())
        rows = fold.predict["validation"]
        for epoch in range(recipe.epochs):
            network.train()
            for step, (*batch, truth) in enumerate(loader):
                progress = (epoch + (step + 0.5) / len(loader)) / recipe.epochs
                optimiser.param_groups[0]["lr"] = recipe.learning_rate * warm_up_and_decay(progress)
                optimiser.zero_grad()
                (cross_entropy(network(*batch), truth, recipe) + network.penalty()).backward()
                optimiser.step()
            with torch.no_grad():  # after every epoch, as serlib does for its curves
                guesses = network.eval()(*data[rows][:-1]).argmax(dim=1).numpy()
        predictions.append(clips.iloc[rows].assign(fold=number, predicted=classes[guesses]))
    return pd.concat(predictions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default="emodb")
    parser.add_argument("--epochs", type=int, help="default: as in the book")
    parser.add_argument("--store", action="store_true")
    options = parser.parse_args()

    experiment = Experiment(options.corpus, "bilstm-cnn", "kim-lee", epochs=options.epochs)
    checks = present_checks(experiment)
    extract(split(experiment)[0], experiment.front_end, experiment.inputs)  # cached for both

    start = time.perf_counter()
    run = Run(experiment, cross_validate(experiment, checks, None, device="cpu"), store.COMPUTED)
    middle = time.perf_counter()
    plain = plain_folds(experiment)
    seconds = {"serlib": middle - start, "plain": time.perf_counter() - middle}

    paths = {"serlib": run.predictions(), "plain": plain}
    for path, predictions in paths.items():
        print(f"{path:7}{seconds[path]:6.1f} s, accuracy {scores.accuracy(predictions):.1%}")
    print(f"serlib is {seconds['plain'] / seconds['serlib']:.2f} times as fast")
    if options.store:
        columns = ["clip", "speaker", "emotion", "fold", "predicted"]
        tables = {path: predictions[columns] for path, predictions in paths.items()}
        made = run.record.made | {"seconds": seconds, "plain_threads": torch.get_num_threads()}
        record = Record({"table": "training_speed", **experiment.describe()}, checks, made, tables)
        record.save(results_folder() / f"{experiment.corpus}_training_speed")


if __name__ == "__main__":
    main()
