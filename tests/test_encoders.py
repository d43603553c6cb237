"""From a name to pooled layers, against the transformers library's own way of running a model."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from serlib import audio
from serlib.corpora import load_clips
from serlib.encoders.miniatures import miniature
from serlib.encoders.naming import KNOWN, Encoder
from serlib.encoders.pooler import FAMILIES, LEVEL, RATE, pool
from serlib.encoders.whisper import Whisper, log_mel
from serlib.errors import SerlibError
from serlib.experiment import Experiment
from serlib.features import Pooler, extract
from serlib.hardware import has_bfloat16


def pooled(encoder, samples, **settings):
    pooler = Pooler((encoder,), **settings)
    return np.vstack(list(map(pooler.read(samples), pooler.inputs)))


def statistics(layers):
    return np.stack([torch.cat([x[0].mean(0), x[0].std(0, correction=0)]) for x in layers])


@pytest.fixture
def speech(emodb):
    return audio.load(emodb["file"][0])[0]


@torch.no_grad()
def test_thirty_seconds_give_what_whisper_itself_computes(whisper_tiny, speech):
    samples = np.resize(speech, 30 * RATE)
    log_mel = transformers.WhisperFeatureExtractor()(samples, sampling_rate=RATE)["input_features"]
    theirs = transformers.WhisperModel.from_pretrained(
        whisper_tiny, revision=KNOWN[whisper_tiny][0]
    )
    neurons = []
    theirs.encoder.layers[1].fc1.register_forward_hook(lambda *hook: neurons.append(hook[2]))
    outputs = theirs.encoder(torch.tensor(log_mel), output_hidden_states=True).hidden_states

    ours = Whisper(Encoder.parse(f"{whisper_tiny}:2-3"), "cpu", torch.float32)
    for pooling, expected in (
        ("outputs", statistics(outputs[2:4])),
        ("neurons", statistics([torch.nn.functional.gelu(neurons[0])])),
    ):
        found = pool(ours, samples, pooling)
        np.testing.assert_allclose(found[: len(expected)], expected, atol=1e-3)
    assert {name.split(".")[1] for name in ours.weights if "fc1" in name} == {"0", "1", "2"}


@pytest.mark.parametrize("bands", [80, 128])
def test_the_log_mel_spectrogram_is_whispers(speech, bands):
    theirs = transformers.WhisperFeatureExtractor(bands)(speech, sampling_rate=RATE, padding=False)
    np.testing.assert_allclose(log_mel(speech, bands), theirs["input_features"][0], atol=1e-4)


@pytest.mark.parametrize("form", ["shards", "pickle"])
def test_a_whisper_in_shards_or_the_older_format_gives_the_same(form, speech, tmp_path):
    config = transformers.WhisperConfig(d_model=12, encoder_ffn_dim=24, decoder_ffn_dim=24)
    model = transformers.WhisperForConditionalGeneration(config)
    model.save_pretrained(tmp_path / "usual")
    if form == "shards":
        model.save_pretrained(tmp_path / form, max_shard_size="100KB")
    else:
        config.save_pretrained(tmp_path / form)
        torch.save(model.state_dict(), tmp_path / form / "pytorch_model.bin")
    found, expected = (pooled(str(tmp_path / name), speech) for name in (form, "usual"))
    np.testing.assert_array_equal(found, expected)


@torch.no_grad()
@pytest.mark.parametrize("family", ["Wav2Vec2", "Hubert", "WavLM", "Data2VecAudio"])
def test_any_of_the_wav2vec_family_works_from_a_folder(family, tmp_path):
    settings = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2}
    config = getattr(transformers, f"{family}Config")(conv_dim=[8] * 7, **settings)
    theirs = transformers.AutoModelForCTC.from_config(config).eval()
    theirs.save_pretrained(tmp_path / "My encoder")
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(tmp_path / "My encoder")
    samples = np.random.default_rng(0).normal(size=RATE).astype("float32")
    scaled = torch.tensor((samples - samples.mean()) / samples.std())[None]
    expected = statistics(theirs(scaled, output_hidden_states=True).hidden_states[1:4])
    found = pooled(str(tmp_path / "My encoder"), samples, pooling="outputs")
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_volume_and_silence_around_a_clip_change_next_to_nothing(whisper_tiny, emodb, speech):
    clean, other = (pooled(whisper_tiny, x) for x in (speech, audio.load(emodb["file"][1])[0]))
    np.testing.assert_allclose(pooled(whisper_tiny, speech / 20), clean, atol=1e-4)
    padded = pooled(whisper_tiny, np.pad(speech, 3 * RATE + 77))
    assert np.linalg.norm(padded - clean) < 0.25 * np.linalg.norm(other - clean)


@pytest.mark.skipif(not has_bfloat16("cpu"), reason="this processor has no bfloat16")
def test_bfloat16_is_near_float32(whisper_tiny, speech):
    exact, rounded = (pooled(whisper_tiny, speech, bfloat16=x) for x in (False, True))
    assert 0 < np.linalg.norm(rounded - exact) < 0.03 * np.linalg.norm(exact)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_click_works_and_the_end_of_a_long_clip_counts(family):
    encoder = miniature(family)
    assert np.isfinite(pooled(encoder, np.ones(5, "float32"))).all()
    samples = np.random.default_rng(0).normal(0, LEVEL, 70 * RATE).astype("float32")
    before = pooled(encoder, samples)
    samples[-5 * RATE :] = LEVEL * np.sqrt(2) * np.sin(np.arange(5 * RATE) / 9)
    assert np.abs(pooled(encoder, samples) - before).max() > 0.02


def test_a_clips_features_depend_neither_on_its_company_nor_on_the_threads(
    whisper_tiny, tmp_path, monkeypatch
):
    pooler, clips, found = Pooler((whisper_tiny,)), load_clips("demo"), []
    for jobs, chosen in ((2, clips.head(12)), (1, clips.iloc[[7, 40]])):
        monkeypatch.setenv("SERLIB_CACHE", str(tmp_path / str(jobs)))
        found.append(np.hstack([*extract(chosen, pooler, [*pooler.inputs], jobs=jobs).values()]))
    np.testing.assert_array_equal(found[0][7], found[1][0])


def test_an_experiment_records_the_revision_and_the_layers():
    described = Experiment("emodb", "fast", encoders="openai/whisper-small").describe()
    assert described["encoders"] == [f"openai/whisper-small@{KNOWN['openai/whisper-small'][0]}:3-8"]
    assert Experiment(**described).describe() == described


def test_a_name_that_the_book_does_not_know_gets_its_revision_from_the_hub(
    whisper_tiny, monkeypatch
):
    revision, _ = KNOWN[whisper_tiny]
    monkeypatch.delitem(KNOWN, whisper_tiny)
    assert Encoder.parse(f"{whisper_tiny}@{revision}") == Encoder(
        whisper_tiny, revision, "whisper", range(1, 4)
    )
    assert len(Encoder.parse(whisper_tiny).revision) == len(revision)


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(miniature("whisper"), tmp_path / "encoder"))


def test_changed_weights_are_another_encoder_and_missing_ones_an_error(folder):
    before = str(Encoder.parse(str(folder)))
    weights = load_file(folder / "model.safetensors")
    del weights["encoder.layers.0.fc1.weight"]
    save_file({name: x.clone() for name, x in weights.items()}, folder / "model.safetensors")
    with pytest.raises(SerlibError, match="no longer those of"):
        Encoder.parse(before)
    with pytest.raises(SerlibError, match=r"lacks weights, such as layers\.0\.fc1"):
        pooled(str(folder), np.ones(RATE, "float32"))


def test_a_folder_with_something_else_in_it_says_so(folder):
    (folder / "model.safetensors").write_text("version https://git-lfs")
    with pytest.raises(SerlibError, match="all whole"):
        pooled(str(folder), np.ones(RATE, "float32"))
    (folder / "config.json").write_text(json.dumps({"model_type": "bert"}))
    with pytest.raises(SerlibError, match="neither a Whisper nor"):
        Encoder.parse(str(folder))


def test_with_no_network_the_message_names_the_encoder_and_the_remedy(tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    program = "import serlib.cli; serlib.cli.main(['evaluate', 'demo', '--model', 'fast'])"
    done = subprocess.run([sys.executable, "-c", program], env=offline, capture_output=True)
    (line,) = done.stderr.decode().strip().splitlines()[-1:]
    assert "hf download openai/whisper-base --revision e37978b" in line
    assert b"Traceback" not in done.stderr
