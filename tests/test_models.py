import numpy as np
import pytest
import torch
from sklearn.preprocessing import StandardScaler
from torch import nn

from serlib import hardware
from serlib.errors import SerlibError
from serlib.evaluation import evaluate
from serlib.experiment import Experiment
from serlib.hardware import Hardware
from serlib.models import MODELS
from serlib.models.bilstm_cnn import BiLSTMCNN, CNNBranch, SequenceAlone
from serlib.models.classifiers import NetworkClassifier, Scaler
from serlib.models.layers import EncoderLayer
from serlib.training import Network, Recipe, train


def test_the_network_has_the_weights_that_the_papers_description_implies():
    convolutions = 9 * (32 + 32 * 64 + 64 * 128 + 128 * 256) + (32 + 64 + 128 + 256)
    bilstm = 2 * 4 * 64 * (38 + 64 + 2)
    attention, feed_forward = 4 * (128 * 128 + 128), 2 * 128 * 512 + 512 + 128
    norms = 2 * 512 + 3 * 2 * 2 * 128
    dense = (512 + 128) * 64 + 64 + 64 * 6 + 6
    expected = convolutions + bilstm + 3 * (attention + feed_forward) + norms + dense
    assert sum(p.numel() for p in BiLSTMCNN({"means": (38,)}, 6).parameters()) == expected


def test_the_l2_penalty_is_on_the_convolution_kernels_alone():
    network = BiLSTMCNN({"means": (38,)}, 6)
    for parameter in network.parameters():
        nn.init.constant_(parameter, 2)
    kernel_weights = 9 * (32 + 32 * 64 + 64 * 128 + 128 * 256)
    assert network.penalty().item() == pytest.approx(0.001 * 2**2 * kernel_weights)


class PenalisedLinear(Network):
    def __init__(self):
        super().__init__({}, 2)
        self.linear = nn.Linear(8, 2)

    def forward(self, x):
        return self.linear(x)

    def penalty(self):
        return 0.001 * self.linear.weight.square().sum()


def test_unused_weights_end_as_zeros_and_not_as_slow_subnormal_numbers(monkeypatch):
    labels = np.arange(100) % 2
    inputs = np.pad(labels[:, None].astype("float32"), ((0, 0), (0, 7)))  # seven are never used

    def learnt():
        torch.manual_seed(0)
        network, recipe = PenalisedLinear(), Recipe(50, 0.01, batch_size=2, decay=False)
        with Hardware().limit_threads():
            train(network, ([inputs], labels), recipe, Hardware())
        return network.linear.weight.detach().abs()

    ours = learnt()
    monkeypatch.setattr("serlib.training.zero_vanished_weights", lambda _: None)
    plain = learnt()
    subnormal = (plain > 0) & (plain < torch.finfo().smallest_normal)
    assert subnormal.any()
    assert not ours[:, 1:].any()
    assert torch.equal(ours[:, 0], plain[:, 0])


def test_the_fast_cnn_equals_the_textbook_order():
    torch.manual_seed(0)
    branch, spectrograms = CNNBranch().eval(), torch.randn(11, 32, 40)
    maps = spectrograms[:, None]
    for layer in branch.convolutions[::3]:
        maps = nn.functional.max_pool2d(layer(maps).relu(), 2)
    expected = branch.output(torch.cat([maps.mean(dim=(2, 3)), maps.amax(dim=(2, 3))], dim=1))
    torch.testing.assert_close(branch(spectrograms), expected)


def test_the_encoder_layer_equals_torchs():
    ours = EncoderLayer(16, heads=4, hidden=32, dropout=0.5).eval()
    theirs = nn.TransformerEncoderLayer(16, 4, 32, batch_first=True).eval()
    theirs.self_attn = ours.attention
    theirs.linear1, _, theirs.linear2, _ = ours.feed_forward
    steps = torch.randn(3, 7, 16)
    torch.testing.assert_close(ours(steps), theirs(steps))


def test_the_scaler_equals_scikit_learns_even_for_a_constant_feature():
    training, test = np.random.default_rng(0).normal(5, 3, (2, 20, 4))
    training[:, 0] = 1
    (scaled,) = Scaler.of({"means": training})({"means": test})
    np.testing.assert_allclose(scaled, StandardScaler().fit(training).transform(test))


@pytest.mark.parametrize("bfloat16", {False, hardware.has_bfloat16("cpu")})
@pytest.mark.parametrize(
    "name", [name for name, model in MODELS.items() if isinstance(model, type)]
)
def test_every_model_learns_an_easy_rule(name, bfloat16):
    random, labels = np.random.default_rng(0), np.arange(64) % 2
    inputs = {}
    for kind in MODELS[name].inputs:
        shape = {"means": (6,), "xvector": (32,), "mfcc": (13, 28)}.get(kind, (16, 16))
        x = random.normal(size=(64, *shape)).astype("float32")
        x[labels == 1] += 3
        inputs[kind] = x
    model = NetworkClassifier(MODELS[name], Recipe(epochs=12), 2, 0, Hardware(bfloat16=bfloat16))
    model.fit({kind: x[:48] for kind, x in inputs.items()}, labels[:48])
    probabilities = model.predict_proba({kind: x[48:] for kind, x in inputs.items()})
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-5)
    assert np.mean(probabilities.argmax(axis=1) == labels[48:]) > 0.9


def test_batch_normalisation_never_gets_a_batch_of_one():
    model = NetworkClassifier(MODELS["cnn"], Recipe(epochs=1, batch_size=2), 2, 0, Hardware())
    model.fit({"spectrogram": np.ones((5, 16, 16), "float32")}, np.arange(5) % 2)
    assert np.isfinite(model.curves[0]["loss"])


def test_a_run_that_diverges_is_an_error_and_not_a_score():
    with pytest.raises(SerlibError, match="Lower learning_rate"):
        evaluate(Experiment("demo", SequenceAlone, learning_rate=1e30, quick=True), jobs=1)


@pytest.mark.parametrize(
    ("cores", "jobs", "expected"),
    [(2, None, (2, 1)), (2, 1, (1, 2)), (2, 8, (2, 1)), (8, 3, (3, 2)), (32, None, (10, 3))],
)
def test_jobs_times_threads_never_exceeds_the_cores(monkeypatch, cores, jobs, expected):
    monkeypatch.setattr(hardware.joblib, "cpu_count", lambda: cores)
    chosen = Hardware.choose("cpu", jobs, folds=10)
    assert (chosen.jobs, chosen.threads) == expected


def test_a_processor_without_bfloat16_gets_float32(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True})
    with Hardware.choose("cpu", folds=1).autocast():
        assert nn.Linear(2, 2)(torch.ones(2)).dtype == torch.float32
