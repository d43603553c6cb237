"""The one training loop. Explained in the chapter "BiLSTM-Transformer and 2D CNN"."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import nn

from serlib.errors import SerlibError
from serlib.hardware import Hardware, keep_freed_memory

Shapes = dict[str, tuple[int, ...]]
Examples = tuple[Sequence[np.ndarray], np.ndarray]  # a network's inputs, and the class numbers


@dataclass(frozen=True)
class Recipe:
    """How a network is trained, with Adam on cross-entropy."""

    epochs: int = 30
    learning_rate: float = 1e-3
    batch_size: int = 16
    patience: int | None = None
    """Stop after this many epochs with no better accuracy, and keep the best epoch's weights."""
    decay: bool = True
    """A warm-up and then a cosine decay to zero, rather than a constant learning rate."""
    label_smoothing: float = 0.1


class Network(nn.Module):
    """A network that serlib can train.

    A subclass names its ``inputs``, is built from their shapes for one clip and the number of
    classes, and takes them in that order in ``forward``.
    """

    inputs: ClassVar[tuple[str, ...]]
    recipe: ClassVar[Recipe] = Recipe()
    augmentations: ClassVar[tuple[str, ...]] = ()

    def __init__(self, shapes: Shapes, n_classes: int) -> None:
        super().__init__()

    def penalty(self) -> torch.Tensor | float:
        """What regularisation adds to the loss."""
        return 0.0


def train(
    network: Network,
    training: Examples,
    recipe: Recipe,
    hardware: Hardware,
    *,
    watched: Examples | None = None,
    on_epoch: Callable[[], None] = lambda: None,
) -> list[dict[str, float]]:
    """Train a network in place, and return a row of the training curves for each epoch.

    The ``watched`` clips are scored for the curves. They decide when to stop if the recipe has a
    patience, and otherwise nothing: the weights that remain are then the last epoch's.
    """
    keep_freed_memory()
    network.to(hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    inputs = [torch.from_numpy(x).to(hardware.device) for x in training[0]]
    labels = torch.from_numpy(training[1]).to(hardware.device)
    # Batches of near-equal size, since batch normalisation cannot learn from a stray last clip.
    n_batches = max(1, min(math.ceil(len(labels) / recipe.batch_size), len(labels) // 2))
    optimiser = torch.optim.Adam(network.parameters(), recipe.learning_rate, fused=True)
    n_steps = recipe.epochs * n_batches
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: warm_up_and_decay((step + 0.5) / n_steps) if recipe.decay else 1
    )
    curves, best_weights = [], None
    for epoch in range(1, recipe.epochs + 1):
        network.train()
        losses = []
        for batch in torch.randperm(len(labels)).tensor_split(n_batches):
            with hardware.autocast():
                logits = network(*(x[batch] for x in inputs))
            penalty = network.penalty()
            loss = cross_entropy(logits.float(), labels[batch], recipe) + penalty
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            if torch.is_tensor(penalty):
                zero_vanished_weights(network)
            losses.append(loss.detach())

        row = {"epoch": epoch, "loss": torch.stack(losses).mean().item()}
        if not math.isfinite(row["loss"]):
            raise SerlibError(f"Training diverged in epoch {epoch}. Lower learning_rate.")
        if watched is not None:
            guesses = predict(network, watched[0], hardware).argmax(axis=1)
            row["validation_accuracy"] = float(np.mean(guesses == watched[1]))
        curves.append(row)
        on_epoch()
        if watched is not None and recipe.patience:
            best = max(curves, key=lambda row: row["validation_accuracy"])  # the first of equals
            if best is row:
                best_weights = copy.deepcopy(network.state_dict())
            elif epoch - best["epoch"] == recipe.patience:
                break
    if best_weights:
        network.load_state_dict(best_weights)
    for _ in range(recipe.epochs - len(curves)):  # the progress bar counts every planned epoch
        on_epoch()
    return curves


def cross_entropy(logits: torch.Tensor, labels: torch.Tensor, recipe: Recipe) -> torch.Tensor:
    """Smoothed labels help a network that soon knows a few hundred clips by heart."""
    return nn.functional.cross_entropy(logits, labels, label_smoothing=recipe.label_smoothing)


@torch.no_grad()
def zero_vanished_weights(network: nn.Module) -> None:
    """A penalty shrinks unused weights without end, until they are subnormal (below 1e-38).

    Intel's processors are many times slower on those, and no slower on zeros.
    """
    for weights in network.parameters():
        torch.hardshrink(weights, 1e-30, out=weights)


def warm_up_and_decay(progress: float) -> float:
    """The share of the peak learning rate, as training goes from 0 to 1."""
    warm_up = 0.2
    if progress < warm_up:
        return progress / warm_up
    return (1 + math.cos(math.pi * (progress - warm_up) / (1 - warm_up))) / 2


@torch.no_grad()
def predict(network: Network, inputs: Sequence[np.ndarray], hardware: Hardware) -> np.ndarray:
    """Class probabilities, of shape (clips, classes)."""
    network.eval()
    batches = zip(*(torch.from_numpy(x).split(64) for x in inputs), strict=True)
    with hardware.autocast():
        logits = [network(*(x.to(hardware.device) for x in batch)) for batch in batches]
    return torch.cat(logits).float().softmax(dim=1).cpu().numpy()
