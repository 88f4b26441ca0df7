"""What the methods that compare a document with every example have in common."""

from collections.abc import Iterator

import numpy as np

from tagtide.plugin import Array, Examples, Matrix, kernel
from tagtide_plugins.baselines.terms import unit_rows, without_zeros

_CACHED_VALUES = 100_000
_u = np.uintp


def at_most(limit: int, examples: Examples, purpose: str) -> Examples:
    """A seeded sample, if there are too many, named in the summary. Every label stays in it."""
    if len(examples) <= limit:
        return examples
    shuffled = np.random.default_rng(examples.seed).permutation(len(examples))
    by_label = shuffled[np.argsort(examples.classes[shuffled], kind="stable")]
    classes = examples.classes[by_label]
    places = np.arange(len(classes)) - np.searchsorted(classes, classes)
    order = np.argsort(places / np.bincount(classes)[classes], kind="stable")
    rows = by_label[order[: max(limit, np.count_nonzero(places == 0))]]
    examples.note(f"{purpose} a sample of {len(rows):,} of the {len(examples):,} documents")
    return examples.take(np.sort(rows))


def inverted_index(matrix: Matrix) -> Matrix:
    """Terms × documents, the documents at unit length."""
    return without_zeros(unit_rows(matrix)).T.tocsr()


def blocks(rows: int, width: int) -> Iterator[slice]:
    """Runs of rows whose similarities, `width` to a row, fit in the processor's cache."""
    step = _CACHED_VALUES // max(width, 1) + 1
    return (slice(first, min(first + step, rows)) for first in range(0, rows, step))


def products(matrix: Matrix, index: Matrix, rows: slice = slice(None)) -> Array:
    """`matrix[rows] @ index`, dense."""
    first, last, _ = rows.indices(matrix.shape[0])
    queries = (matrix.indptr[first : last + 1], matrix.indices, matrix.data)
    return _products(*queries, index.indptr, index.indices, index.data, index.shape[1])


@kernel
def _products(
    rows: Array, terms: Array, values: Array,
    starts: Array, documents: Array, weights: Array, width: int,
) -> Array:  # fmt: skip
    sums = np.zeros((len(rows) - 1, width), np.float32)
    for row in range(len(rows) - 1):
        found = sums[row]
        for at in range(rows[row], rows[row + 1]):
            term, value = terms[at], values[at]
            if value != 0:
                for posting in range(_u(starts[term]), _u(starts[term + 1])):
                    found[np.uint32(documents[posting])] += value * weights[posting]
    return sums
