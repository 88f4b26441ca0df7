import os
import subprocess
import sys

import numpy as np
import pytest

from tagtide.compiled import kernels as compiled

PROGRAM = """
import sys
import numpy as np
from tagtide.plugin import cached_tables, kernel

@kernel
def total(values):
    return values.sum()

def build():
    print("built")
    return {"small": np.arange(3, dtype="u1"), "wide": np.arange(5.0)}

tables = cached_tables("test", "key", build)
print(int(total(tables[sys.argv[1]])), "compiled" if total.stats.cache_misses else "loaded")
"""


def start(tmp_path, cache, table):
    environment = os.environ | {"TAGTIDE_CACHE_DIR": str(cache)}
    command = [sys.executable, tmp_path / "program.py", table]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def test_processes_that_start_together_build_once_and_share_the_cache(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    for expected in ("10 3 built compiled compiled", "10 3 loaded loaded"):
        together = [start(tmp_path, tmp_path / "cache", table) for table in ("small", "wide")]
        said = " ".join(process.communicate()[0] for process in together)
        assert sorted(said.split()) == expected.split()


@pytest.mark.parametrize(("pattern", "size"), [("*.nbi", 0), ("*.nbc", 100)])
def test_compiled_code_cut_short_is_compiled_again(tmp_path, pattern, size):
    (tmp_path / "program.py").write_text(PROGRAM)
    start(tmp_path, tmp_path / "cache", "wide").communicate()
    os.truncate(next(tmp_path.rglob(pattern)), size)
    again = start(tmp_path, tmp_path / "cache", "wide")
    assert again.communicate()[0].split() == ["10", "compiled"]


def test_no_writable_cache_is_needed(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    process = start(tmp_path, tmp_path / "program.py" / "cache", "wide")
    assert process.communicate()[0].split() == ["built", "10", "compiled"]


def test_a_truncated_table_is_built_again(tmp_path, monkeypatch):
    monkeypatch.setattr(compiled, "writable_cache", lambda: tmp_path)
    compiled.cached_tables("test", "key", lambda: {"numbers": np.arange(1000)})
    (path,) = tmp_path.glob("*.npy")
    os.truncate(path, 500)
    assert compiled.cached_tables("test", "key", lambda: {"numbers": np.ones(2)})["numbers"][1] == 1
