"""Whether a project's documents have several topics, and what its examples need if they do."""

from collections.abc import Sequence

import numpy as np

from tagtide.chain.batches import Batch, Examples, JoinedPassages
from tagtide.chain.document import Document
from tagtide.chain.fitted import TermFinder, read
from tagtide.chain.topics import NONE, PATH
from tagtide.compiled.arrays import Array

# A slip must not change what a project publishes, and a habit must.
_ONE_IN, _ENOUGH = 200, 20
_TRACE = 0.001  # of a document: nothing to a classifier that heeds weights


def has_several(labelled: Sequence[Document]) -> bool:
    count = sum(len(document.labels) > 1 for document in labelled)
    return count > 0 and count >= min(len(labelled) / _ONE_IN, _ENOUGH)


def topics_of(labelled: Sequence[Document]) -> list[str]:
    return sorted({topic for document in labelled for topic in document.topics})


def votes_of(labelled: Sequence[Document], rows: Array, topics: Sequence[str]) -> Array:
    """Rows × topics. Each document has one vote in its row, shared between its topics."""
    numbers = {topic: number for number, topic in enumerate(topics)}
    sizes = np.array([len(document.topics) for document in labelled], np.int64)
    columns = np.array([numbers[t] for document in labelled for t in document.topics], np.int64)
    votes = np.zeros((rows.max(initial=-1) + 1, len(topics)), np.float32)
    np.add.at(votes, (rows.repeat(sizes), columns), (1 / sizes).repeat(sizes))
    return votes


def with_every_class(examples: Examples) -> Examples:
    """A classifier that reads only `classes` must meet a label that is never one, too."""
    missing = np.setdiff1d(np.arange(len(examples.labels)), examples.classes)
    if len(missing) == 0:
        return examples
    shares, targets = examples.targets[:, missing], np.eye(len(examples.labels), dtype=np.float32)
    traces = targets[missing] * np.minimum(shares.max(axis=0), _TRACE)[:, None]
    return examples.with_guesses(examples.take(shares.argmax(axis=0)), traces)


def with_names(examples: Examples, finder: TermFinder) -> Examples:
    """Each topic's name is one more example of it, which a rare topic has much need of."""
    names = ["" if name == NONE else name.rpartition(PATH)[2] for name in examples.labels]
    passages = read(finder.reader, list(map(Document, names)))
    counts = examples.vocabulary.count(finder.find(passages).tally)
    targets = np.diag(np.diff(counts.indptr) > 0).astype(np.float32)
    return examples.with_guesses(Batch(counts, JoinedPassages(passages)), targets)
