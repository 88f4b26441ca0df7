import random
from collections import Counter

import numpy as np
import pytest

from tagtide.plugin import Matrix, Passages, Spans, Vocabulary, keep_columns
from tagtide.text.hashing import tally
from tagtide.text.vocabulary import GrowingVocabulary


def random_documents(rng):
    def terms():
        count = rng.choice([0, 1, 5, 400])
        return ["".join(rng.choices("ab\x00银🔥", k=rng.randrange(6))) for _ in range(count)]

    return [
        [(terms(), rng.choice([0.5, 1, 3])) for _ in range(rng.randrange(3))] for _ in range(30)
    ]


def tally_of(documents):
    """Two kinds of term: each passage's own, and the first two of them again."""
    _, weights, offsets = Passages.of([[("", w) for _, w in document] for document in documents])
    lists = [terms for document in documents for terms, _ in document]
    kinds = (Spans.of(lists), Spans.of([terms[:2] for terms in lists]))
    return tally(kinds, weights, offsets), kinds


def counted_by_hand(document):
    counts = Counter()
    for terms, weight in document:
        for key in [(0, term) for term in terms] + [(1, term) for term in terms[:2]]:
            counts[key] += weight
    return counts


@pytest.mark.parametrize("seed", range(5))
def test_counts_are_those_of_a_plain_counter(seed):
    rng = random.Random(seed)
    first, second, unseen = (random_documents(rng) for _ in range(3))
    growing = GrowingVocabulary(Vocabulary.empty())
    for documents in (first, second):
        growing.columns(*tally_of(documents))
    vocabulary = growing.finish()
    terms = [(vocabulary.kinds[column], vocabulary[column]) for column in range(len(vocabulary))]
    known = {term for document in first + second for term in counted_by_hand(document)}
    assert sorted(terms) == sorted(known)
    for row, document in zip(vocabulary.count(tally_of(unseen)[0]).toarray(), unseen, strict=True):
        expected = {term: n for term, n in counted_by_hand(document).items() if term in known}
        assert {terms[column]: row[column] for column in np.flatnonzero(row)} == expected


def test_counts_are_a_sound_matrix_that_shares_nothing_with_the_next():
    rng, growing = random.Random(0), GrowingVocabulary(Vocabulary.empty())
    growing.columns(*tally_of(random_documents(rng)))
    vocabulary, (found, _) = growing.finish(), tally_of(random_documents(rng))
    first = vocabulary.count(found)
    first.check_format()
    dense = first.toarray()
    first.sort_indices()
    first.data[:] = 0
    second = vocabulary.count(found)
    assert not second.has_sorted_indices
    assert (second.toarray() == dense).all()


def test_spans_outside_the_text_are_refused():
    spans = Spans.of([["ab"]])
    with pytest.raises(IndexError, match="do not fit"):
        tally((spans._replace(ends=spans.ends + 1),), np.ones(1, np.float32), np.array([0, 1]))


def test_keeping_columns_is_indexing():
    rng = np.random.default_rng(0)
    dense, columns = rng.poisson(0.3, (20, 30)).astype(np.float32), rng.permutation(30)[:12]
    assert (keep_columns(Matrix(dense), columns).toarray() == dense[:, columns]).all()
