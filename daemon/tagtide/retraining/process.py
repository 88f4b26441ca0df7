"""Runs a round in a process of its own, and keeps the lease alive for as long as that lives."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, cast

import msgspec

from tagtide.redis.server import RedisError, Server
from tagtide.runtime.settings import Settings
from tagtide.store.lease import LOST, Lease, wait_for_lease
from tagtide.store.records import Round
from tagtide.store.standing import read_standing
from tagtide.transport.inspection import server_time

_LONGEST_HOURS = 6
_WAIT_SECONDS = 0.2
_NICENESS = 10
_ABANDONED = "it never finished: its process was killed, or lost the server"


class RoundProcess:
    """Call `poll` every second or so, until it returns the round."""

    def __init__(self, lease: Lease, settings: Settings) -> None:
        self._lease, self._began = lease, time.monotonic()
        standing = read_standing(lease.store)
        self._inputs = standing.inputs
        niceness = _NICENESS if standing.live else 0  # the stream is waiting for a first model
        self._cause = ""
        # What `status` shows if this process dies too.
        lease.note("unfinished_round", msgspec.json.encode(self._failure(_ABANDONED)))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "tagtide.retraining.trainer", str(niceness)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # a plugin may print documents
            env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **os.environ},
            bufsize=0,
        )
        # Not as arguments, which any user can see: the settings may hold a password.
        self._job, self._report = cast(IO[bytes], self._process.stdin), self._process.stdout
        with suppress(BrokenPipeError):
            self._job.write(msgspec.json.encode((lease.token, settings)) + b"\n")

    def poll(self, wait: float = 0.0) -> Round | None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(wait)
        if self._process.returncode is None:
            if time.monotonic() - self._began > _LONGEST_HOURS * 3600:
                self._cause = f"it ran past the limit of {_LONGEST_HOURS} hours"
            elif self._lease.renew():
                return None
            else:
                self._cause = LOST
        self._end_process()
        result = read_standing(self._lease.store).finished_round
        if result is None or result.id != self._lease.token:
            result = self._failure(self._cause)
            self._lease.note("last_round", msgspec.json.encode(result))
        self._give_up_lease()
        return result

    def cancel(self) -> None:
        self._end_process()
        with suppress(RedisError):
            self._give_up_lease()

    def _end_process(self) -> None:
        self._process.kill()
        code = self._process.wait()
        if self._report and not self._report.closed:
            os.set_blocking(self._report.fileno(), False)  # a plugin's child may hold it open
            said = (self._report.read() or b"").decode(errors="ignore").strip()
            self._cause = self._cause or said or _describe_end(code)
            self._report.close()
            self._job.close()

    def _give_up_lease(self) -> None:
        self._lease.unnote("unfinished_round", "step")
        self._lease.release()

    def _failure(self, cause: str) -> Round:
        return Round(
            id=self._lease.token,
            outcome="failed",
            reason=cause,
            model=read_standing(self._lease.store).live,
            finished_at=server_time(self._lease.store),
            seconds=round(time.monotonic() - self._began, 2),
            inputs=self._inputs,
        )


def retrain_now(
    store: Server,
    settings: Settings,
    waiting: Callable[[], None],
    running: Callable[[], None] = lambda: None,
) -> Round:
    """Run a round to its end. If another is running, call `waiting` once and go after it."""
    retraining = RoundProcess(wait_for_lease(store, waiting), settings)
    try:
        while not (result := retraining.poll(_WAIT_SECONDS)):
            running()
    except BaseException:
        retraining.cancel()
        raise
    return result


def _describe_end(code: int) -> str:
    if code >= 0:
        return f"its process exited with status {code}"
    hint = ", perhaps for want of memory" if code == -signal.SIGKILL else ""
    return f"its process was killed by signal {-code} ({signal.strsignal(-code)}){hint}"
