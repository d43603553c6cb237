"""Files as the corpora's hosts serve them."""

import io
import zipfile

import soundfile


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
