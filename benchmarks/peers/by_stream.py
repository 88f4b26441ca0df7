"""Times one worker as it drains a backlog from a real server."""

import subprocess
import time
from contextlib import contextmanager, suppress
from itertools import islice
from statistics import mean

import psutil

from benchmarks.rig import cpu_seconds, megabytes, temporary_rig, wait_until, workers_of

MOST_DOCUMENTS, MOST_CHARACTERS = 300_000, 60_000_000
MOST_SECONDS = 6


@contextmanager
def loaded_server(corpus):
    """A rig whose stream holds the corpus's test documents over and over."""
    with temporary_rig(corpus) as rig:
        length = mean(len(row.get("text", "")) for row in islice(rig.rows, 1000))
        rig.send(min(MOST_DOCUMENTS, int(MOST_CHARACTERS / length)))
        yield rig


def drain(command, rig):
    """From the first label to the last, so that start-up is left out."""
    rig.forget_labels()
    with psutil.Popen(list(map(str, command)), stderr=subprocess.DEVNULL) as worker:
        try:
            wait_until(lambda: rig.published() or worker.poll() is not None)
            first = done = rig.published()
            if not first:
                raise SystemExit(f"{command} stopped before its first label")
            start, cpu, total = time.perf_counter(), cpu_seconds(worker), rig.sent()
            while done < total and time.perf_counter() - start < MOST_SECONDS:
                time.sleep(0.02)
                done = rig.published()
            seconds, cpu = time.perf_counter() - start, cpu_seconds(worker) - cpu
            memory = megabytes([worker, *workers_of(worker)])
        finally:
            with suppress(psutil.NoSuchProcess):
                worker.terminate()
    return {"rate": (done - first) / seconds, "cpu": cpu / (done - first), "memory": memory}
