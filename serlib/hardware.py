"""Where a network trains, in what precision, and on how many threads."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache

import joblib
import torch
from threadpoolctl import threadpool_limits

from serlib.errors import SerlibError

_PORTABLE = ContextVar("portable", default=False)


@dataclass(frozen=True)
class Hardware:
    """``jobs`` folds train side by side on ``device``, with ``threads`` threads each.

    With a ``scheduler``, these are a worker's, and its cluster decides how many folds there are.
    """

    device: str = "cpu"
    bfloat16: bool = False
    jobs: int = 1
    threads: int = 1
    scheduler: str | None = None

    @classmethod
    def choose(cls, device: str = "auto", jobs: int | None = None, *, folds: int) -> Hardware:
        """Share the machine's cores among the folds, so that none is asked for twice."""
        if _PORTABLE.get():
            return cls()
        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "cpu"
        gpus = torch.cuda.device_count()
        if device != "cpu" and int(device.partition(":")[2] or 0) >= gpus:
            raise SerlibError(f"There is no device {device!r}: torch sees {gpus} GPUs. Use auto.")
        cores = joblib.cpu_count()
        jobs = min(jobs or (cores if device == "cpu" else 1), cores, folds)
        return cls(device, has_bfloat16(device), jobs, cores // jobs)

    @contextmanager
    def limit_threads(self) -> Iterator[None]:
        """Hold torch and the numerical libraries to this job's share of the cores."""
        before = torch.get_num_threads()
        torch.set_num_threads(self.threads)
        try:
            with threadpool_limits(self.threads):
                yield
        finally:
            torch.set_num_threads(before)

    def autocast(self) -> torch.autocast:
        """Compute in bfloat16 where the hardware has it. The weights stay float32."""
        return torch.autocast(torch.device(self.device).type, torch.bfloat16, self.bfloat16)

    def describe(self) -> dict[str, object]:
        """These settings and the name of the chip that does the training, for a record."""
        if self.scheduler:  # its address is nobody else's business
            processor = "a Dask cluster"
        elif self.device == "cpu":
            processor = str(torch.cpu.get_capabilities().get("cpu_name") or platform.machine())
        else:
            processor = torch.cuda.get_device_name(self.device)
        settings = ("device", "bfloat16", "jobs", "threads")
        return {"processor": processor} | {name: getattr(self, name) for name in settings}


@contextmanager
def portable() -> Iterator[None]:
    """Choose one core and float32, whatever is asked for, so that all machines get one answer."""
    token = _PORTABLE.set(True)
    try:
        yield
    finally:
        _PORTABLE.reset(token)


@cache
def keep_freed_memory() -> None:
    """Stop glibc from giving each batch's arrays back to the system.

    It would have to fetch and clear them again for the next batch, which takes a third of
    EmoFormer's time.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # as numbered in malloc.h
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 2**29)
        libc.mallopt(mmap_threshold, 2**25)


def has_bfloat16(device: str) -> bool:
    """Whether bfloat16 is native. Emulating it is slower than float32."""
    if device != "cpu":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return bool(native and torch.ops.mkldnn._is_mkldnn_bf16_supported())
