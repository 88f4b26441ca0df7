"""A worker in a process of its own, forked so that it shares the supervisor's warm model."""

import ctypes
import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import structlog

from tagtide.errors import TagtideError
from tagtide.runtime.log import log
from tagtide.runtime.vitals import Activity, Vitals
from tagtide.worker.worker import Worker

_PR_SET_PDEATHSIG = 1
_STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT}


class WorkerProcess:
    def __init__(self, make_worker: Callable[[], Worker], vitals: Vitals) -> None:
        self._process = multiprocessing.get_context("fork").Process(
            target=_work, args=(make_worker, vitals, os.getpid())
        )
        gc.freeze()  # collecting would copy every shared page
        # Held back until the child has its own handlers.
        signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        try:
            self._process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
        self.pid = self._process.pid or 0
        self.sentinel = self._process.sentinel

    def send(self, number: signal.Signals) -> None:
        # A signal handler may get here just as the process is being reaped.
        with suppress(ProcessLookupError):
            if not self.has_ended():
                os.kill(self.pid, number)

    def end(self) -> None:
        self._process.kill()
        self._process.join()

    def has_ended(self) -> bool:
        return self._process.exitcode is not None

    def is_paused(self) -> bool:
        if not hasattr(os, "waitid"):  # macOS, before Python 3.13
            return False
        flags = os.WSTOPPED | os.WEXITED | os.WNOHANG | os.WNOWAIT
        return self.has_ended() or os.waitid(os.P_PID, self.pid, flags) is not None

    def was_killed(self) -> bool:
        """By SIGKILL, which usually comes from outside and says nothing about the model."""
        return self._process.exitcode == -signal.SIGKILL

    def describe_end(self) -> str:
        code = self._process.exitcode or 0
        if code < 0:
            return f"died of signal {-code} ({signal.strsignal(-code)})"
        return f"exited with status {code}"


def _work(make_worker: Callable[[], Worker], vitals: Vitals, supervisor: int) -> None:
    _die_with(supervisor)
    signal.set_wakeup_fd(-1)
    structlog.contextvars.bind_contextvars(worker=os.getpid())
    ending = Activity.FINISHED

    def stop(*_: object) -> None:
        nonlocal ending
        ending = Activity.STOPPED
        worker.stop()

    try:
        worker = make_worker()
        signal.signal(signal.SIGTERM, stop)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the supervisor passes Ctrl-C on
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
        worker.run()
        vitals.note(ending)
    except TagtideError as error:
        vitals.failure = str(error).encode(errors="replace")[: Vitals.failure.size - 1]
    except Exception:
        log.exception("the worker failed")
        sys.exit(1)


def _die_with(supervisor: int) -> None:
    if sys.platform == "linux":
        # The kernel does it, so it also ends a worker that hangs while holding the GIL.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        _exit_if_orphaned(supervisor)
    else:
        threading.Thread(target=_watch, args=(supervisor,), daemon=True).start()


def _watch(supervisor: int) -> None:
    while True:
        _exit_if_orphaned(supervisor)
        time.sleep(1)


def _exit_if_orphaned(supervisor: int) -> None:
    if os.getppid() != supervisor:
        os._exit(1)
