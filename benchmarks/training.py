"""Training, against plain PyTorch, and where its time goes."""

import time
from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset
from tqdm import tqdm

from benchmarks.measuring import record_of
from serlib import store
from serlib.corpora import CREMAD_LONG
from serlib.evaluation import cross_validate, present_checks, split
from serlib.experiment import Experiment
from serlib.features import extract
from serlib.folds import fit_fold
from serlib.hardware import Hardware, has_bfloat16
from serlib.models.bilstm_cnn import BiLSTMCNN, CNNBranch
from serlib.models.classifiers import Scaler
from serlib.protocols import PROTOCOLS
from serlib.records import Record
from serlib.run import Run
from serlib.training import cross_entropy, warm_up_and_decay, zero_vanished_weights

KIM_LEE = Experiment("emodb", "bilstm-cnn", "kim-lee")
TENFOLD_EMOTIONS = ("anger", "happiness", "neutral", "sadness")  # about 4,900 of CREMA-D's clips
EMOFORMER = Experiment("cremad-long", "emoformer", "emoformer-counts", CREMAD_LONG.emotion_sets[0])
KINDS_OF_WORK = {  # by a word in the name of one of torch's operators
    "convolution": "Convolutions",
    "pool": "Pooling",
    "batch_norm": "Batch normalisation",
    "threshold|clamp": "ReLU",
    "fill_|copy_": "Clearing and copying memory",
}


class PlainCNNBranch(CNNBranch):
    """The same function in the textbook's order, with the ReLU first, on the whole batch."""

    def forward(self, spectrogram: torch.Tensor) -> torch.Tensor:
        maps = spectrogram[:, None]
        for convolution in list(self.convolutions)[::3]:
            maps = nn.functional.max_pool2d(convolution(maps).relu_(), 2)
        return self.output(torch.cat([maps.mean(dim=(2, 3)), maps.amax(dim=(2, 3))], dim=1))


def plain_folds(experiment: Experiment, epochs: pd.Series) -> pd.DataFrame:
    """The baseline: float32, a DataLoader, and one fold after another on all of torch's threads.

    ``epochs`` says how long each fold trains, by its number.
    """
    clips, folds = split(experiment)
    inputs = extract(clips, experiment.front_end, experiment.inputs)
    classes, recipe = np.array(experiment.classes), experiment.recipe
    labels = torch.tensor(np.searchsorted(classes, clips["emotion"].to_numpy(str)))
    predictions = []
    for number in tqdm(epochs.index, "Plain PyTorch", unit="fold"):
        fold = folds[number - 1]
        torch.manual_seed(number)
        scaler = Scaler.of({name: x[fold.train] for name, x in inputs.items()})
        data = TensorDataset(*map(torch.from_numpy, scaler(inputs)), labels)
        loader = DataLoader(TensorDataset(*data[fold.train]), recipe.batch_size, shuffle=True)
        assert experiment.architecture
        network = experiment.architecture({n: x.shape[1:] for n, x in inputs.items()}, len(classes))
        if isinstance(network, BiLSTMCNN):
            network.cnn = PlainCNNBranch()
        optimiser = torch.optim.Adam(network.parameters(), recipe.learning_rate)
        rows, guesses = fold.predict[PROTOCOLS[experiment.protocol].scored_side], []
        scored = DataLoader(TensorDataset(*data[rows][:-1]), 64)
        for epoch in range(epochs[number]):
            network.train()
            for step, (*batch, truth) in enumerate(loader):
                if recipe.decay:
                    share = warm_up_and_decay((epoch + (step + 0.5) / len(loader)) / recipe.epochs)
                    optimiser.param_groups[0]["lr"] = recipe.learning_rate * share
                optimiser.zero_grad()
                (cross_entropy(network(*batch), truth, recipe) + network.penalty()).backward()
                optimiser.step()
                if isinstance(network, BiLSTMCNN):  # or the ratio would measure only this
                    zero_vanished_weights(network)
            with torch.no_grad():  # after every epoch, as serlib does for its curves
                guesses.append(torch.cat([network.eval()(*batch) for batch in scored]).argmax(1))
        best = int((torch.stack(guesses) == labels[rows]).sum(dim=1).argmax())
        kept = guesses[best if recipe.patience else -1].numpy()
        predictions.append(clips.iloc[rows].assign(fold=number, predicted=classes[kept]))
    return pd.concat(predictions)


def against_plain(experiment: Experiment, only: tuple[int, ...] | None = None) -> Record:
    checks = present_checks(experiment)
    extract(split(experiment)[0], experiment.front_end, experiment.inputs)  # cached for both

    start = time.perf_counter()
    record = cross_validate(experiment, checks, None, device="cpu", only=only)
    run = Run(experiment, record, store.COMPUTED)
    middle = time.perf_counter()
    plain = plain_folds(experiment, run.curves.groupby("fold").size())
    seconds = {"serlib": middle - start, "plain": time.perf_counter() - middle}

    columns = ["clip", "speaker", "emotion", "fold", "predicted"]
    tables = {"serlib": run.predictions()[columns], "plain": plain[columns]}
    made = run.record.made | {"seconds": seconds, "plain_threads": torch.get_num_threads()}
    return Record({"table": "training_speed", **experiment.describe()}, checks, made, tables)


def kim_lee(corpus: str, epochs: int | None = None) -> Record:
    return against_plain(replace(KIM_LEE, corpus=corpus, epochs=epochs))


def kim_lee_tenfold(part: int) -> Record:
    """Two of the ten folds, on ten times Emo-DB's clips. All ten take hours, so they come in parts.

    Each part times both paths, so that its ratio holds whatever the machine did between parts.
    """
    experiment = replace(KIM_LEE, corpus="cremad", emotions=TENFOLD_EMOTIONS)
    return against_plain(experiment, only=(2 * part - 1, 2 * part))


def emoformer(corpus: str) -> Record:
    return against_plain(replace(EMOFORMER, corpus=corpus))


def profile() -> Record:
    """The share of two epochs that each kind of operator takes, on one core."""
    shares, one_core = {}, Hardware(bfloat16=has_bfloat16("cpu"))
    for experiment in (KIM_LEE, EMOFORMER):
        clips, folds = split(experiment)
        inputs = extract(clips, experiment.front_end, experiment.inputs)
        for epochs in (1, 2):  # the first compiles the convolutions
            with torch.profiler.profile() as profiler:
                start = time.perf_counter()
                fit_fold(replace(experiment, epochs=epochs), clips, inputs, folds[0], 1, one_core)
                seconds = time.perf_counter() - start
        spent = pd.Series({op.key: op.self_cpu_time_total / 1e6 for op in profiler.key_averages()})
        shares[experiment.model_name] = {
            kind: spent.filter(regex=word).sum() / seconds for word, kind in KINDS_OF_WORK.items()
        }
    return record_of(pd.DataFrame(shares))
