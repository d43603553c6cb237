from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from serlib import audio
from serlib.audit import audit
from serlib.cli import main
from serlib.corpora import load_clips
from serlib.errors import SerlibError


def alternately(clips):
    return clips.assign(split=np.arange(len(clips)) % 2)


def pairs(table):
    return {frozenset(pair) for pair in table[["clip", "twin"]].to_numpy()}


def test_it_finds_ravdesss_known_duplicate(ravdess):
    clips = ravdess.query("speaker == '07'")
    findings = audit(clips.assign(split=clips["clip"].str[15:17]))  # by take
    assert pairs(findings.exact) == {frozenset(["03-01-03-01-02-01-07", "03-01-03-01-02-02-07"])}
    assert findings.shared_speakers == ["07"]


def test_it_finds_cremads_known_duplicate_only_across_the_sides(cremad_sample):
    findings = audit(cremad_sample.assign(split=cremad_sample["emotion"] == "neutral"))
    assert pairs(findings.exact) == {frozenset(["1006_tie_hap_xx", "1006_tie_neu_xx"])}
    by_speaker = audit(cremad_sample.assign(split=cremad_sample["speaker"]))
    assert by_speaker.summary() == "no shared speakers, no exact duplicates, no likely duplicates"


def test_it_flags_under_one_percent_of_a_split_without_copies(emodb):
    assert len(audit(alternately(emodb)).near) < 0.005 * len(emodb)  # a pair is two clips


def test_the_command_finds_re_encoded_and_resampled_copies(emodb, tmp_path, capsys):
    formats = [("mp3", "libmp3lame", 44_100), ("ogg", "libopus", 48_000), ("m4a", "aac", 22_050)]
    formats += [("wav", "pcm_s16le", 8000)]
    originals = emodb.iloc[::45]
    rows = [(file, "anger", "train") for file in originals["file"]]
    for file, (suffix, codec, rate) in zip(originals["file"], 3 * formats, strict=True):
        copy = tmp_path / f"{Path(file).stem}.{suffix}"
        audio.save(copy, audio.load(file, sample_rate=rate)[0] / 2, rate, codec=codec)
        rows.append((copy.name, "anger", "test"))
    pd.DataFrame(rows, columns=["file", "emotion", "split"]).to_csv(tmp_path / "split.csv")

    near = audit(load_clips(str(tmp_path / "split.csv"))).near
    assert [Path(name).stem for name in near["clip"]] == [Path(name).stem for name in near["twin"]]
    assert main(["audit", str(tmp_path / "split.csv")]) == 0
    assert "speakers unknown, no exact duplicates, 12 likely" in capsys.readouterr().out


def test_a_table_without_a_split_is_refused():
    with pytest.raises(SerlibError, match="split or fold column"):
        audit(load_clips("demo"))
