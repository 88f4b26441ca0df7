"""The score below which a model must abstain for its tags to be right often enough."""

from collections.abc import Sequence

import msgspec
import numpy as np

from tagtide.evaluation.verdicts import Profile, Verdict, columns

NEVER = 2.0  # a threshold that no probability reaches
_Z = 2.0


class Cut(msgspec.Struct, frozen=True):
    threshold: float
    coverage: float  # the share of the stream that still gets a topic
    audits_needed: int  # how many more, when too few show that any cut holds; otherwise 0


def cut_for(precision: float, audits: Sequence[Verdict], stream: Profile | None) -> Cut:
    """The cut that publishes most, of those that the audits show to hold `precision`."""
    scores, published, right = columns(audits)
    order = np.argsort(-scores[published], kind="stable")
    scores, right = scores[published][order], right[published][order]
    sizes = np.arange(1, len(scores) + 1)
    holds = right.cumsum() >= precision * sizes + _Z * np.sqrt(precision * (1 - precision) * sizes)
    if not holds.any():
        return Cut(NEVER, 0.0, max(len(audits), 100))
    last = np.flatnonzero(holds)[-1]
    return Cut(float(scores[last]), float(sizes[last] / len(audits)), 0)
