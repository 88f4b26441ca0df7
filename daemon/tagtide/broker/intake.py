"""New entries, in batches that are bounded in count and in bytes."""

from itertools import chain
from operator import itemgetter
from typing import Any

from tagtide.broker.keys import GROUP
from tagtide.broker.line import Line
from tagtide.broker.server import BLOCK_SECONDS, Server

_STEP = 8  # entries in one reply: the most that a batch can overshoot by
_GROWTH = 4


class Intake:
    """XREADGROUP cannot bound a reply's size, so a batch is asked for as many small replies.

    How many follows from the last batch. Those that turn out not to fit wait for the next one.
    A script could stop by itself, but passing articles through Lua doubles the server's work.
    """

    def __init__(self, server: Server, consumer: str, batch_bytes: int) -> None:
        self._line, self._batch_bytes = Line(server), batch_bytes
        self._command = ("XREADGROUP", "GROUP", GROUP, consumer)
        self._streams = ("STREAMS", server.keys.input, ">")
        self._fitting = self._step = _STEP
        self.backlog = True  # whether the last reply was full

    @property
    def is_waiting(self) -> bool:
        return self._line.waiting > 0

    def ask(self, count: int, block: bool = False) -> None:
        self._step = min(count, self._fitting, _STEP)
        steps = 1 if block else min(count, self._fitting) // self._step
        options = ("BLOCK", int(BLOCK_SECONDS * 1000)) if block else ()
        self._line.send(*self._command, "COUNT", self._step, *options, *self._streams, times=steps)

    def collect(self, count: int) -> list[Any]:
        entries: list[Any] = []
        size = 0
        while self._line.waiting and len(entries) < count and size < self._batch_bytes:
            reply = self._line.receive()
            step = reply[0][1] if reply else []
            size += sum(map(len, chain.from_iterable(map(itemgetter(1), step))))
            entries += step
            self.backlog = len(step) == self._step
        fitting = len(entries) * self._batch_bytes // max(size, 1)
        self._fitting = max(_STEP, min(fitting, _GROWTH * len(entries)))
        return entries

    def reset(self) -> None:
        self._line.hang_up()
        self.backlog, self._fitting = True, _STEP
