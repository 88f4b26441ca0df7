"""Notes on the server how far a round's slow loop has got, for the status and the log."""

import time
from collections.abc import Iterable, Sized
from typing import TypeVar

from tagtide.store.lease import Lease

T = TypeVar("T")

_EVERY_SECONDS = 5.0


def noted(lease: Lease, items: Iterable[T], description: str, total: int | None) -> Iterable[T]:
    size = len(items) if total is None and isinstance(items, Sized) else total
    began = last = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - last >= _EVERY_SECONDS:
            lease.note("step", f"{description}, {done / size:.0%}" if size else description)
            last = time.monotonic()
        yield item
    if last != began:
        lease.note("step", "")
