"""Letting one process at a time compile librosa's functions.

numba compiles them on first use, and caches each in two files. If two processes race, the files
may not match, and then every later use crashes Python (numba/numba#10128).
"""

from filelock import FileLock
from numba.core import event

from serlib.environment import cache_folder


class TakeTurns(event.Listener):
    """Extends numba's lock, which holds between threads, to the processes that share a cache."""

    def __init__(self) -> None:
        self.lock = FileLock(cache_folder() / "compiling.lock")

    def on_start(self, _: event.Event) -> None:
        self.lock.acquire()

    def on_end(self, _: event.Event) -> None:
        self.lock.release()


def take_turns() -> None:
    """Call this once, before the first use of librosa."""
    event.register("numba:compiler_lock", TakeTurns())
