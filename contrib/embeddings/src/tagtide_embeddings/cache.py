"""Training fits a classifier several times to the same texts, and encoding is the slow part."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence

import numpy as np

from tagtide.plugin import Array

SMALLEST = 10_000  # vectors


class CachedEncoder:
    """Remembers the vectors of the texts that it saw last."""

    def __init__(self, encode: Callable[[Sequence[str]], Array]) -> None:
        self._encode = encode
        self._vectors: OrderedDict[bytes, Array] = OrderedDict()
        self._capacity = SMALLEST
        self._lock = threading.Lock()

    def make_room(self, examples: int) -> None:
        """Hold a corpus of this size, and as many documents again that are held out from it."""
        self._capacity = max(self._capacity, 2 * examples)

    def __call__(self, texts: Sequence[str]) -> Array:
        keys = [hashlib.sha256(text.encode(errors="replace")).digest() for text in texts]
        with self._lock:
            new = {
                key: text for key, text in zip(keys, texts, strict=True) if key not in self._vectors
            }
            if new:
                # Copied, so that one row does not keep its whole batch in memory.
                rows = map(np.copy, self._encode(list(new.values())))
                self._vectors.update(zip(new, rows, strict=True))
            vectors = np.stack([self._vectors[key] for key in keys])
            for key in keys:
                self._vectors.move_to_end(key)
            while len(self._vectors) > self._capacity:
                self._vectors.popitem(last=False)
        return vectors
