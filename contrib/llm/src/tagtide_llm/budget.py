"""The calls that a day allows, counted before they are made."""

import threading
import time

from tagtide.plugin import Memory

_ENTRY = "calls"


class Budget:
    def __init__(self, memory: Memory, calls_a_day: int) -> None:
        self._memory, self._limit, self._lock = memory, calls_a_day, threading.Lock()

    @property
    def left(self) -> int:
        day, _, spent = self._memory.get(_ENTRY).decode().partition(" ")
        return max(self._limit - (int(spent) if day == _today() else 0), 0)

    def spend(self, calls: int = 1) -> bool:
        """Whether there were that many left. A negative number gives some back."""
        with self._lock:
            if (left := self.left - calls) >= 0:
                self._memory.keep({_ENTRY: f"{_today()} {max(self._limit - left, 0)}".encode()})
        return left >= 0


def _today() -> str:
    return time.strftime("%Y-%m-%d", time.gmtime())
