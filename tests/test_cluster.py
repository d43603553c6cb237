"""Runs on a Dask cluster of two worker processes, on loopback."""

import json
import os
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pandas as pd
import pytest
from distributed import Client, LocalCluster

from serlib import workers
from serlib.cli import main
from serlib.encoders.miniatures import miniature
from serlib.errors import SerlibError
from serlib.evaluation import evaluate
from serlib.experiment import Experiment


@contextmanager
def cluster(size):
    """As many threads each as workers, since folds must cope with Dask's default of several."""
    quiet = {"dashboard_address": "127.0.0.1:0", "silence_logs": 50, "memory_limit": None}
    with (
        LocalCluster(host="127.0.0.1", n_workers=size, threads_per_worker=size, **quiet) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def client():
    with cluster(2) as client:
        yield client


def here(experiment, cache, monkeypatch):
    monkeypatch.setenv("SERLIB_CACHE", str(cache))
    return evaluate(experiment, device="cpu", jobs=os.cpu_count()).predictions()


def test_the_command_gives_the_predictions_of_a_local_run(client, own_cache, monkeypatch, capsys):
    encoder, address = miniature("whisper"), client.scheduler.address
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # a worker has one thread
    assert main(["evaluate", "demo", "--encoders", encoder, "--scheduler", address, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["origin"] == "computed just now"
    experiment = Experiment("demo", encoders=encoder)
    there = evaluate(experiment)
    assert there.record.made["hardware"]["processor"] == "a Dask cluster"
    assert "127.0.0.1" not in json.dumps(there.record.made)
    assert all(client.run(lambda: "serlib.features.extraction" in sys.modules).values())
    local = here(experiment, own_cache / "other", monkeypatch)
    pd.testing.assert_frame_equal(there.predictions(), local, check_exact=True)


def test_a_worker_killed_midway_loses_nothing(client, own_cache, monkeypatch):
    experiment, before = Experiment("demo", "lstm"), {*client.run(os.getpid).values()}
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(
            evaluate, experiment, device="cpu", scheduler=client.scheduler.address
        )
        while not list(own_cache.glob("runs/*.unfinished/*/record.json")):
            assert not running.done(), running.result()
            time.sleep(0.01)
        busiest = max(client.processing().items(), key=lambda worker: len(worker[1]))
        assert busiest[1]
        os.kill(client.run(os.getpid)[busiest[0]], signal.SIGKILL)
        there = running.result().predictions()
    assert {*client.run(os.getpid).values()} != before
    local = here(experiment, own_cache / "other", monkeypatch)
    pd.testing.assert_frame_equal(there, local, check_exact=True)


def test_a_single_worker_does_the_work_too():
    with cluster(1) as client:
        (process,) = workers.side_by_side([os.getpid], 1, scheduler=client.scheduler.address)
    assert process != os.getpid()


def test_a_worker_with_other_code_or_another_disk_is_refused(client, monkeypatch, tmp_path):
    with pytest.raises(SerlibError, match="does not see"):
        workers._as_worker(os.getpid, str(tmp_path / "gone"), workers._code(), {})
    monkeypatch.setattr(workers, "_code", lambda: "edited")
    with pytest.raises(SerlibError, match="another version of serlib"):
        list(workers.side_by_side([os.getpid], 1, scheduler=client.scheduler.address))


def test_an_address_where_nothing_answers_gets_one_line(monkeypatch, capsys, own_cache):
    monkeypatch.setattr(workers, "PATIENCE", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert main(["evaluate", "demo", "--model", "svm", "--scheduler", address]) == 1
    assert (
        capsys.readouterr().err
        == f"serlib: No Dask scheduler with a worker answers at {address}.\n"
    )
    assert main(["evaluate", "demo", "--scheduler", "somewhere"]) == 1
    assert "tcp://host:8786" in capsys.readouterr().err
