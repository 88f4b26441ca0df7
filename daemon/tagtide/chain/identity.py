"""What makes two documents the same one: their content, whatever the id, label or spacing."""

from collections.abc import Sequence

import numpy as np

from tagtide.chain.document import Document
from tagtide.compiled.arrays import Array
from tagtide.text.hashing import keys_of
from tagtide.text.spans import Text

_AT_ONCE = 1024


def fingerprints(documents: Sequence[Document]) -> Array:
    """A 64-bit number for each document. Stores keep it, so changing it takes a migration."""
    keys = np.empty(len(documents), np.uint64)
    for first in range(0, len(documents), _AT_ONCE):
        batch = documents[first : first + _AT_ONCE]
        text = Text.of([f"{d.title} {d.text} {d.html}" for d in batch], normalize=True)
        keys[first : first + len(batch)] = keys_of(*text, np.zeros(len(batch), np.uint8))
    return keys
