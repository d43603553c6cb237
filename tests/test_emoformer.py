import librosa
import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from serlib import audio, quoted
from serlib.augment import with_copies
from serlib.evaluation import split
from serlib.experiment import Experiment
from serlib.features import CLIP_ROW, Segmenter, extract
from serlib.features.emoformer import Segments
from serlib.folds import fit_fold
from serlib.hardware import Hardware
from serlib.models import emoformer, emoformer_baselines
from serlib.models.classifiers import NetworkClassifier
from serlib.training import Recipe, predict, train

SHAPES = {"mfcc": (13, 469), "xvector": (512,)}


def plain_mfcc(y):
    return librosa.feature.mfcc(y=np.append(y[0], y[1:] - 0.97 * y[:-1]), sr=16_000, n_mfcc=13)


def test_mfccs_equal_the_plain_librosa_calls_when_cut_and_when_padded(fading_vocoder, p011):
    clips = p011.loc[[p011["seconds"].idxmin(), p011["seconds"].idxmax()]]
    assert clips["seconds"].min() < 15 < clips["seconds"].max()
    ours = extract(with_copies(clips, ["stretch"]), Segmenter(), ["mfcc"])["mfcc"]
    assert ours.shape == (6, 13, 469)
    for number, file in enumerate(clips["file"]):
        y = librosa.load(file, sr=16_000)[0].astype(np.float64)
        for row, signal in enumerate([y, librosa.effects.time_stretch(y, rate=0.9)]):
            expected = plain_mfcc(librosa.util.fix_length(signal, size=240_000))
            np.testing.assert_allclose(ours[3 * number + row], expected, rtol=1e-4, atol=0.02)


def test_a_long_recording_gives_overlapping_segments_that_cover_it_all(p011):
    samples = np.concatenate([audio.load(f, sample_rate=16_000)[0] for f in p011["file"][:4]])
    segments = Segments(samples, Segmenter(max_seconds=600)).mfcc()
    frames = plain_mfcc(samples).shape[1]
    assert 469 + 341 * (len(segments) - 2) < frames <= 469 + 341 * (len(segments) - 1)
    np.testing.assert_array_equal(segments[:-1, :, -128:], segments[1:, :, :128])
    assert len(Segments(samples, Segmenter()).mfcc()) == 1


def test_segments_stay_with_their_recording_and_their_probabilities_are_averaged(p011, monkeypatch):
    longest = p011.nlargest(2, "seconds")["emotion"].tolist()
    settings = {"task": "sentences", "emotions": longest, "max_seconds": 60, "seed": 1}
    experiment = Experiment("ears", "emoformer", "emoformer-counts", **settings)
    clips, (fold,) = split(experiment)
    inputs = extract(clips, experiment.front_end, ["mfcc"])
    assert len(inputs["mfcc"]) > len(clips)
    fitted = []
    monkeypatch.setattr(NetworkClassifier, "fit", lambda _, x, *rest: fitted.append(x["mfcc"]))
    monkeypatch.setattr(NetworkClassifier, "predict_proba", lambda _, x: x["mfcc"][:, :2, 300])
    table = fit_fold(experiment, clips, inputs, fold, 1, Hardware())["predictions"]

    def segments_of(row):
        return inputs["mfcc"][inputs[CLIP_ROW] == row]

    np.testing.assert_array_equal(fitted[0], np.concatenate([segments_of(r) for r in fold.train]))
    assert max(len(segments_of(row)) for row in fold.predict["test"]) > 1
    expected = [segments_of(row)[:, :2, 300].mean(axis=0) for row in fold.predict["test"]]
    np.testing.assert_allclose(table.filter(like="p_"), expected, rtol=2e-3)


def test_the_six_convolutions_have_table_is_shapes():
    x = torch.zeros(1, 1, 13, 469)
    blocks = emoformer.SixConvolutions(SHAPES, 7).branches[0]
    shapes = [tuple((x := block(x))[0].permute(1, 2, 0).shape) for block in blocks]
    assert shapes == quoted.EMOFORMER_TABLE_I[:6]


def test_the_macs_are_those_of_the_papers_prose():
    convolutions = 13 * 469 * 25 * 16 + 9 * (6 * 234 * 16 * 32 + 3 * 117 * 32 * 64 + 58 * 64 * 64)
    with FlopCounterMode(display=False) as counter:
        emoformer.NoTransformer(SHAPES, 7)(torch.zeros(1, 13, 469))
    assert counter.get_total_flops() == 2 * (convolutions + 64 * 64 + 64 * 7)
    assert counter.get_total_flops() == pytest.approx(quoted.EMOFORMER_MACS, abs=4)


def test_the_attention_equals_torchs_with_eight_heads_of_128():
    torch.manual_seed(0)
    encoder, tokens = emoformer.Encoder().eval(), torch.randn(3, 5, 64)
    projected = encoder.query_key_value(encoder.attention_norm(tokens)).chunk(3, dim=2)
    heads = (x.view(3, 5, 8, 128).transpose(1, 2) for x in projected)
    attended = nn.functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
    expected = tokens + encoder.merge(attended)
    torch.testing.assert_close(encoder(tokens), expected + encoder.feed_forward(expected))


@pytest.mark.parametrize(("model", "tokens"), [("EmoFormer", 1), ("AttentionOverTime", 58)])
def test_the_encoder_gets_one_token_or_58(model, tokens):
    network, seen = getattr(emoformer, model)(SHAPES, 7), []
    network.encoder.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].shape))
    network(torch.zeros(2, 13, 469))
    assert seen == [(2, tokens, 64)]


@pytest.mark.parametrize("n_mfcc", [1, 5, 50])
def test_any_number_of_coefficients_works(n_mfcc):
    network = emoformer.EmoFormer({"mfcc": (n_mfcc, 469)}, 7)
    assert network(torch.zeros(2, n_mfcc, 469)).shape == (2, 7)


def test_stacking_frames_keeps_every_frame_in_order():
    mfcc = torch.randn(2, 13, 469)
    assert emoformer_baselines.steps(mfcc)[1, 3].equal(mfcc[1, :, 21:28].T.flatten())


def test_early_stopping_waits_its_patience_and_keeps_the_best_epoch():
    x = np.random.default_rng(0).standard_normal((108, 13, 56), np.float32)
    labels = np.arange(108) % 6  # nothing to learn, so the accuracy wanders

    def trained(**settings):
        torch.manual_seed(0)
        network = emoformer_baselines.StackedLSTM(SHAPES, 6)
        recipe, watched = Recipe(decay=False, **settings), ([x[60:]], labels[60:])
        curves = train(network, ([x[:60]], labels[:60]), recipe, Hardware(), watched=watched)
        return [row["validation_accuracy"] for row in curves], predict(network, [x], Hardware())

    accuracies, probabilities = trained(epochs=50, patience=4)
    best = int(np.argmax(accuracies)) + 1
    assert len(accuracies) == best + 4
    np.testing.assert_array_equal(probabilities, trained(epochs=best)[1])
