"""One progress bar for epochs that end in several processes."""

import os
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil
from tqdm import tqdm


@contextmanager
def epoch_bar(title: str, *, total: int, done: int) -> Iterator[Callable[[], None]]:
    """Show a bar with the time left, and yield a function that any worker can call to advance it.

    Workers append a byte to a file, and a thread here watches the file's size.
    """
    # No smoothing: epochs end in bursts, and the mean rate predicts the rest best.
    bar = tqdm(None, title, total, initial=done, unit="epoch", leave=False, smoothing=0, miniters=0)
    with bar, tempfile.TemporaryDirectory(prefix="serlib-") as folder:
        tally = Path(folder, "epochs")
        tally.touch()
        finished = threading.Event()

        def watch() -> None:
            while not finished.wait(1):
                bar.update(done + tally.stat().st_size - bar.n)

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield partial(_count_epoch, tally, os.getpid())
        finally:
            finished.set()
            watcher.join()


def _count_epoch(tally: Path, owner: int) -> None:
    if not psutil.pid_exists(owner):
        os._exit(1)  # the run was killed, and this worker would train on for nobody
    with tally.open("ab") as file:
        file.write(b".")
