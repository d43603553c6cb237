"""Downloading a corpus, so that it is either all there or not there at all."""

import shutil
import zipfile
from pathlib import Path, PurePosixPath

import pooch
import requests
from filelock import FileLock

from serlib.corpora.corpus import Corpus
from serlib.corpora.table import find_files, is_clip, read_table
from serlib.environment import data_folder, offline
from serlib.errors import SerlibError

TIMEOUT = (3, 20)  # seconds to connect, and to wait for the next bytes


def fetch(corpus: Corpus) -> Path:
    """Download a corpus into ``SERLIB_DATA`` unless it is there, check it, return its folder."""
    folder = data_folder() / corpus.name
    if not find_files(corpus, folder):
        by_hand = f"unpack {corpus.url} into {folder}"
        if offline():
            raise SerlibError(f"SERLIB_OFFLINE forbids downloads. Unset it, or {by_hand}.")
        try:
            _install(corpus, folder)
        except requests.RequestException as error:
            raise SerlibError(
                f"{corpus.title} could not be downloaded ({type(error).__name__}). "
                f"Check the connection and try again, or {by_hand}."
            ) from error
        except OSError as error:
            raise SerlibError(
                f"Cannot write {folder} ({error.strerror}). Set SERLIB_DATA to another folder."
            ) from error
    read_table(corpus, folder)
    return folder


def _install(corpus: Corpus, folder: Path) -> None:
    staging = folder.with_name(f".{corpus.name}.partial")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{corpus.name}.lock")):
        if find_files(corpus, folder):  # another process got there first
            return
        shutil.rmtree(staging, ignore_errors=True)  # what a killed download left
        try:
            with zipfile.ZipFile(_download(corpus, staging)) as archive:
                clips = [n for n in archive.namelist() if is_clip(corpus, PurePosixPath(n))]
                archive.extractall(staging / "audio", clips)
            # Into the folder, not over it: it may be a link, or hold the user's own files.
            folder.mkdir(exist_ok=True)
            (staging / "audio").rename(folder / "downloaded")
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _download(corpus: Corpus, staging: Path) -> str:
    pooch.get_logger().setLevel("WARNING")  # the progress bar says enough
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=TIMEOUT, chunk_size=2**16)
    try:
        return pooch.retrieve(corpus.url, corpus.archive_hash, path=staging, downloader=downloader)
    except ValueError as error:
        raise SerlibError(
            f"The download of {corpus.title} does not match its checksum and was deleted. "
            "Try again."
        ) from error
