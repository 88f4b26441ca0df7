"""Runs a command, and reads what it cost."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

_PEAK_UNIT = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    output: str


def run(command):
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        output.seek(0)
        errors.seek(0)
        if status:
            raise SystemExit(f"{command} failed:\n{errors.read()}")
        peak = usage.ru_maxrss * _PEAK_UNIT / 1e6
        return Cost(seconds, usage.ru_utime + usage.ru_stime, peak, output.read())


def fill_caches():
    """Compile the kernels now, so that no measurement includes it."""
    pairs = [(f"{word}{n}", word) for word in ("足球", "银行") for n in range(9)]
    for corpus in (pairs, [*pairs, ("足球银行", ["足球", "银行"])]):
        run([sys.executable, "-c", f"import tagtide; tagtide.train({corpus}).tag('足球')"])
