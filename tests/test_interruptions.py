import json
import subprocess
import sys
import time

import pandas as pd

COMMAND = [sys.executable, "-c", "from serlib.cli import main; raise SystemExit(main())"]
COMMAND += ["evaluate", "demo", "--model", "lstm", "--json"]


def start():
    return subprocess.Popen(COMMAND, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def finish(process):
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return json.loads(output)


def stored(cache, name):
    (file,) = cache.glob(f"runs/*/{name}")
    return file


def test_a_killed_run_resumes_to_the_predictions_of_an_unbroken_one(tmp_path, monkeypatch):
    killed, unbroken = tmp_path / "killed", tmp_path / "unbroken"
    monkeypatch.setenv("SERLIB_CACHE", str(killed))
    with start() as process:
        while not (saved := list(killed.glob("runs/*.unfinished/*/record.json"))):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert not list(killed.glob("runs/*/record.json"))
    # A mark that the finished run can only have if it takes this fold as it stands.
    saved[0].write_text(json.dumps(json.loads(saved[0].read_text()) | {"made": {"seconds": -1}}))
    finish(start())
    assert -1 in json.loads(stored(killed, "record.json").read_text())["made"]["fold_seconds"]

    # The unbroken run is asked for by two processes at once, which share the work and the cache.
    monkeypatch.setenv("SERLIB_CACHE", str(unbroken))
    origins = [finish(process)["origin"] for process in [start(), start()]]
    assert sorted(origins) == ["computed just now", "stored in your cache"]

    resumed, whole = (pd.read_parquet(stored(c, "predictions.parquet")) for c in (killed, unbroken))
    pd.testing.assert_frame_equal(resumed, whole, check_exact=True)
