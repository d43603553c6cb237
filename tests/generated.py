"""Audio in the layouts of real corpora, for the tests."""

import io
import zipfile

import numpy as np
import soundfile

from serlib.corpora import demo, ears

RELEASE_SPELLING = {ours: theirs for theirs, ours in ears.SPELLING.items()}


def write_ears_tree(folder, n_speakers, *, seconds=0):
    """Synthetic voices under EARS's names: every emotion of the `freeform` task."""
    for speaker, name in enumerate(ears.SPEAKERS[:n_speakers]):
        (folder / name).mkdir(parents=True)
        for number, emotion in enumerate(ears.ALL):
            voice = (speaker % len(demo.PITCHES), list(demo.PROSODY)[number % len(demo.PROSODY)])
            samples = demo.synthesise(*voice, 100 * speaker + number, sample_rate=48_000)
            samples = np.resize(samples, max(len(samples), round(48_000 * seconds)))
            file = f"emo_{RELEASE_SPELLING.get(emotion, emotion)}_freeform.wav"
            soundfile.write(folder / name / file, samples, 48_000)


def as_wav(file, subtype="PCM_16"):
    wav = io.BytesIO()
    soundfile.write(wav, *soundfile.read(file), subtype, format="WAV")
    return wav.getvalue()


def zipped(members):
    """An uncompressed zip, from member names and their content."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()
