"""systemd's notify protocol: readiness, a status line and the watchdog. See sd_notify(3)."""

import math
import os
import socket
import time
from collections.abc import Sequence
from contextlib import suppress

from tagtide.monitoring.health import count_running, describe_health
from tagtide.runtime.hooks import DaemonHook
from tagtide.runtime.vitals import Vitals

_FEEDS_PER_PERIOD = 4


class Systemd(DaemonHook):
    """The service manager that started this process. With none, every method does nothing."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        period = os.environ.get("WATCHDOG_USEC", "")
        watched = os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._feed_every = int(period) / 1e6 / _FEEDS_PER_PERIOD if period and watched else None
        self._fed_at = -math.inf
        self._status = ""
        self._workers: Sequence[Vitals] = ()

    def start(self, workers: Sequence[Vitals]) -> None:
        self._workers = workers
        self._send("READY=1")

    def tick(self) -> None:
        self.feed_watchdog()
        running = f"{count_running(self._workers)} of {len(self._workers)} workers"
        self.show(f"{describe_health(self._workers)} ({running})")

    def stopping(self) -> None:
        self._send("STOPPING=1")

    def show(self, status: str) -> None:
        """Set the line that `systemctl status` prints."""
        if status != self._status:
            self._status = status
            self._send("STATUS=" + " ".join(status.split()))

    def feed_watchdog(self) -> None:
        """Call this often, from the loop whose hanging should cause a restart."""
        now = time.monotonic()
        if self._feed_every is not None and now - self._fed_at >= self._feed_every:
            self._fed_at = now
            self._send("WATCHDOG=1")

    def _send(self, message: str) -> None:
        if not self._address:
            return
        # A manager that is busy or gone is no reason to stop tagging.
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.settimeout(1)
            sender.sendto(message.encode(errors="replace"), self._address)
