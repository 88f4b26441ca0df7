"""What a teacher is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from tagtide.chain.batches import Batch
from tagtide.chain.topics import TopicRow
from tagtide.compiled.arrays import Array


class Memory:
    """What a teacher keeps from round to round. This one lasts only as long as the process.

    An entry under a document's key goes when the document does. None may hold a document's text.
    """

    def __init__(self, entries: Mapping[str, bytes] | None = None) -> None:
        self.entries = dict(entries or {})

    def get(self, key: str) -> bytes:
        return self.entries.get(key, b"")

    def keep(self, entries: Mapping[str, bytes]) -> None:
        """Once this returns, they outlast even a round that is killed."""
        self.entries |= entries


@dataclass(kw_only=True)
class Brief:
    """The topics and the pool. It has no human label, since those judge the teacher.

    Beliefs are documents × (topics + 1), where the last column stands for none of the topics.
    """

    topics: Sequence[TopicRow]
    topic_ids: Sequence[str]  # which outlast a rename
    pool: Batch  # raw counts, in an order in which any prefix is a sample
    keys: Sequence[str]  # the documents' own, for `memory`
    memory: Memory
    #: Any texts as raw counts over the pool's terms.
    count: Callable[[Sequence[str]], Batch]
    #: Trains the chain on beliefs about some counts, and gives a function from counts to scores.
    student: Callable[[Batch, Array], Callable[[Batch], Array]]
    #: From beliefs about part of the pool to what the chain would make of them, for all of it.
    refine: Callable[[Array], Array]
    seed: int = 0
    troubles: list[str] = field(default_factory=list)

    def no_beliefs(self) -> Array:
        return np.zeros((len(self.pool), len(self.topics) + 1), np.float32)

    def warn(self, trouble: str) -> None:
        """Tell the user what went wrong, when there are beliefs to give all the same."""
        self.troubles.append(trouble)
