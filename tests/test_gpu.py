"""A GPU's results against the processor's."""

import pytest
import torch

from serlib.evaluation import evaluate
from serlib.experiment import Experiment
from serlib.recognition.prediction import predict

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")


@pytest.mark.parametrize(("model", "band"), [("fast", 0.02), ("lstm", 0.05), ("bilstm-cnn", 0.05)])
def test_a_run_on_the_gpu_scores_near_the_stored_one(emodb, whisper_base, model, band):
    experiment = Experiment("emodb", model, "speaker" if model == "fast" else "kim-lee")
    stored, again = (evaluate(experiment, fresh=fresh) for fresh in (False, True))
    assert again.record.made["hardware"]["device"] == "cuda"
    assert again.summary()["uar"] == pytest.approx(stored.summary()["uar"], abs=band)


def test_the_gpu_predicts_what_the_processor_does(emodb, whisper_base):
    files = emodb["file"][::25]
    for ours, theirs in zip(predict(files, device="cpu"), predict(files), strict=True):
        assert theirs["probabilities"] == pytest.approx(ours["probabilities"], abs=0.05)
