"""Which terms decided a label, for any classifier: take each away, and see the lead shrink."""

from collections.abc import Sequence

import numpy as np

from tagtide.chain.batches import Batch
from tagtide.chain.decision import Decision
from tagtide.chain.fitted import Scorer
from tagtide.compiled.arrays import Array

# Each term tried costs a copy of the document, so a long one has only its heaviest tried.
_MOST_VALUES = 2_000_000
_MOST_TERMS = 1000


def deciding_terms(
    scorer: Scorer, decision: Decision, weighted: Batch, groups: Sequence[Array]
) -> list[tuple[int, float]]:
    """The columns that favour the one document's winners over the rest, strongest first.

    Each of `groups` marks the classes of one published topic, and has one winner.
    """
    values = weighted.matrix.data
    most = min(_MOST_TERMS, _MOST_VALUES // max(len(values), 1) + 1)
    tried = np.argsort(-np.abs(values), kind="stable")[:most]
    copies = weighted.take(np.zeros(len(tried) + 1, np.int64))
    copies.matrix.data[copies.matrix.indptr[1:-1] + tried] = 0
    copies.matrix.eliminate_zeros()
    scores = decision.shifted(scorer.score(copies)).astype(np.float64)
    winners = [np.where(group, scores[0], -np.inf).argmax() for group in groups]
    leads = scores[:, winners].mean(axis=1) - scores.mean(axis=1)
    shares = (leads[0] - leads[1:]) / max(leads[0], 1e-12)
    columns = weighted.matrix.indices[tried]
    return [(int(columns[n]), float(shares[n])) for n in np.argsort(-shares) if shares[n] > 0]
