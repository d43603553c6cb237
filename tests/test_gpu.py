"""A GPU's results against the processor's."""

import numpy as np
import pytest
import torch

from serlib.encoders.miniatures import miniature
from serlib.evaluation import evaluate
from serlib.experiment import Experiment
from serlib.features import Pooler, extract, xvector_training
from serlib.hardware import Hardware
from serlib.models import MODELS
from serlib.recognition.fitting import train
from serlib.recognition.prediction import predict
from serlib.training import Recipe

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
NETWORKS = [name for name, model in MODELS.items() if isinstance(model, type)]


def assert_both_predict_alike(files, model=None):
    for ours, theirs in zip(
        *(predict(files, model, device=d) for d in ("cpu", "auto")), strict=True
    ):
        assert theirs["probabilities"] == pytest.approx(ours["probabilities"], abs=0.05)


@pytest.mark.parametrize(("model", "band"), [("fast", 0.02), ("lstm", 0.05), ("bilstm-cnn", 0.05)])
def test_a_run_on_the_gpu_scores_near_the_stored_one(emodb, whisper_base, model, band):
    experiment = Experiment("emodb", model, "speaker" if model == "fast" else "kim-lee")
    stored, again = (evaluate(experiment, fresh=fresh) for fresh in (False, True))
    assert stored.origin == "stored with the book"
    assert again.record.made["hardware"]["device"] == "cuda"
    assert again.summary()["uar"] == pytest.approx(stored.summary()["uar"], abs=band)


def test_the_gpu_predicts_what_the_processor_does(emodb, whisper_base):
    assert_both_predict_alike(emodb["file"][::25])


@pytest.mark.parametrize("model", NETWORKS)
def test_a_network_that_trained_on_the_gpu_predicts_alike_on_the_processor(emodb, tmp_path, model):
    train(Experiment("emodb", model, quick=True), tmp_path / "model")
    assert_both_predict_alike(emodb["file"][::100], tmp_path / "model")


@pytest.mark.parametrize("family", ["whisper", "wav2vec2"])
def test_an_encoder_hears_alike_on_both(emodb, family):
    pooler = Pooler((miniature(family),))
    ours, theirs = (
        np.hstack([*extract(emodb[::50], pooler, [*pooler.inputs], hardware=each).values()])
        for each in (Hardware(), Hardware.choose(folds=1))
    )
    assert theirs == pytest.approx(ours, abs=0.05)


def test_an_xvector_extractor_learns_alike_on_both(emodb):
    ours, theirs = (
        xvector_training.fit(emodb[::5], Recipe(epochs=3), hardware)[1]["loss"].tolist()
        for hardware in (Hardware(), Hardware.choose(folds=1))
    )
    assert theirs == pytest.approx(ours, rel=0.1)
