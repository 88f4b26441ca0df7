"""Chooses the documents whose labels would help a model most.

Doubt alone picks oddities and near copies. So among the documents that the model doubts most,
each pick is the one most like those that no earlier pick resembles (greedy facility location).
"""

from collections.abc import Sequence

import numpy as np

from tagtide.chain.document import Document
from tagtide.chain.model import Model
from tagtide.chain.predictions import NO_TEXT
from tagtide.compiled.arrays import Array, with_values
from tagtide.learning.counting import count_documents
from tagtide.text.vocabulary import Vocabulary

# The shortlist's two parts. Time and memory grow with the square of their sum.
_MOST_DOUBTED, _SAMPLED = 1200, 400
_OWN_WORTH = 0.3  # of a label to its own document, on the scale of cosines to other documents


def most_useful(model: Model, pool: Sequence[Document], count: int) -> list[Document]:
    """Up to `count` of the pool's documents, the most useful first."""
    predictions = model.predict(pool)
    doubt = 1 - predictions.margins() * (1 - predictions.unknown_share)
    ranked = np.argsort(-doubt, kind="stable")
    ranked = ranked[predictions.best[ranked] != NO_TEXT]
    if count <= 0 or len(ranked) == 0:
        return []
    # The rest is sampled too, or one flood of near copies could fill the whole shortlist.
    rest = ranked[_MOST_DOUBTED:]
    shortlist = np.concatenate([ranked[:_MOST_DOUBTED], rest[:: len(rest) // _SAMPLED + 1]])
    picks = _cover(_similarities(model, [pool[row] for row in shortlist]), doubt[shortlist], count)
    in_order = dict.fromkeys([*shortlist[picks].tolist(), *ranked.tolist()])
    return [pool[row] for row in list(in_order)[:count]]


def _similarities(model: Model, documents: Sequence[Document]) -> Array:
    """TF-IDF cosines over all terms, since those new to the model matter most."""
    counts = count_documents(model.finder, documents, Vocabulary.empty())[0].matrix
    frequency = np.bincount(counts.indices)[counts.indices]
    idf = np.log((len(documents) + 1) / frequency) * (frequency > 1)
    weights = with_values(counts, np.log1p(counts.data) * idf)
    products = (weights @ weights.T).toarray()
    lengths = np.sqrt(products.diagonal()).clip(1e-9)
    cosines = products / lengths / lengths[:, None]
    np.fill_diagonal(cosines, _OWN_WORTH)
    return np.asarray(cosines)


def _cover(similarities: Array, doubt: Array, count: int) -> list[int]:
    covered = np.zeros_like(doubt)
    gains = doubt * (similarities @ doubt)
    picks: list[int] = []
    while len(picks) < min(count, len(doubt)):
        # Gains only shrink, so a stale one is an upper bound: only the leader is worked out anew.
        leader = int(gains.argmax())
        gains[leader] = doubt[leader] * (np.maximum(similarities[leader] - covered, 0) @ doubt)
        if gains.argmax() == leader:
            picks.append(leader)
            covered = np.maximum(covered, similarities[leader])
            covered[leader], gains[leader] = 1, -1
    return picks
