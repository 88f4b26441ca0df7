"""How much to take on, and how long to wait."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_BATCH_SECONDS = 0.25


@dataclass
class Backoff:
    first: float
    longest: float
    failures: int = 0

    def next(self) -> float:
        """Seconds to wait after one more failure, spread so that workers do not return at once."""
        wait = min(self.first * 2.0 ** min(self.failures, 30), self.longest)
        self.failures += 1
        return wait * random.uniform(0.75, 1.0)

    def reset(self) -> None:
        self.failures = 0


class BatchSize:
    """Keeps a batch brief under any chain, so that a slow one is not mistaken for a hang."""

    def __init__(self, largest: int) -> None:
        self._largest = largest
        self.count = min(4, largest)

    @contextmanager
    def timing(self, documents: int) -> Iterator[None]:
        start = time.perf_counter()
        yield
        fitting = int(documents * _BATCH_SECONDS / max(time.perf_counter() - start, 1e-6))
        self.count = max(1, min(fitting, 8 * self.count, self._largest))
