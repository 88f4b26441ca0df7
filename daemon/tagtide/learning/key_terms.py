"""The words that best stand for each of some groups of documents."""

from collections.abc import Collection

import numpy as np

from tagtide.compiled.arrays import Array, Matrix, with_values
from tagtide.text.vocabulary import Vocabulary

_WORDS = 0  # a tokenizer's first kind of term
_FEWEST_DOCUMENTS = 3  # so that no word gives one document away
_DOUBT = 3  # documents, which count against a rare word
_LEAST_PRECISION = 0.5


def key_terms(
    counts: Matrix,
    vocabulary: Vocabulary,
    members: Array,
    count: int,
    known: Collection[str] = (),
) -> list[list[str]]:
    """For each column of `members`, words that are common in its documents and rare in others.

    None is part of another, or of a `known` one, or holds one.
    """
    frequency = np.bincount(counts.indices, minlength=len(vocabulary))
    columns = np.flatnonzero((frequency >= _FEWEST_DOCUMENTS) & (vocabulary.kinds == _WORDS))
    present = with_values(counts, np.ones_like(counts.data))[:, columns]
    found = []
    for inside in (Matrix(members.T.astype(np.float32)) @ present).toarray():
        precision = inside / (frequency[columns] + _DOUBT)
        merits = precision**2 * np.sqrt(inside) * (inside >= _LEAST_PRECISION * frequency[columns])
        words: list[str] = []
        for place in np.argsort(-merits, kind="stable")[
            : min(np.count_nonzero(merits), 10 * count)
        ]:
            word = vocabulary[columns[place]]
            repeats = any(word in other or other in word for other in (*known, *words))
            if len(word) > 1 and word[0].isalpha() and not repeats:
                words.append(word)
        found.append(words[:count])
    return found
