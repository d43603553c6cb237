"""Two processes that both compile one of librosa's functions can leave it broken for good."""

import re
import subprocess
import sys
from pathlib import Path

import serlib


def test_processes_that_start_together_compile_each_function_once(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("NUMBA_DEBUG_CACHE", "1")
    program = "import serlib.augment, librosa, numpy; librosa.util.localmin(numpy.arange(5.0))"
    command = [sys.executable, "-c", program]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    log = "".join(process.communicate()[0] for process in processes)
    saved = re.findall(r"data saved to (.*)", log)
    assert len(saved) == len(set(saved)) > 0
    assert [process.returncode for process in processes] == [0, 0]


def test_every_module_that_uses_librosa_takes_turns():
    package = Path(serlib.__file__).parent
    users = [file for file in package.rglob("*.py") if "import librosa" in file.read_text()]
    # Any module in a package brings the package's own imports.
    names = {file.relative_to(package).with_suffix("").parts[0] for file in users}
    assert names
    for name in names:
        program = f"import sys, serlib.{name}; sys.exit('serlib.compiling' not in sys.modules)"
        assert subprocess.run([sys.executable, "-c", program]).returncode == 0, name
