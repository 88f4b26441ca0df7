"""From a sample to the stream: audits speak for the documents that score as they do."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tagtide.evaluation.verdicts import Floats, Profile, Verdict, columns

_AUDITS_A_STRATUM = 25
_MOST_STRATA = 5


def stratify(audits: Sequence[Verdict], stream: Profile | None) -> tuple[NDArray[np.int64], Floats]:
    """Each audit's stratum, and each stratum's share of the stream.

    Strata part published answers from abstentions, and then each by score into equal shares.
    """
    if stream is None or not stream.documents:
        return np.zeros(len(audits), np.int64), np.ones(1)
    scores, published, _ = columns(audits)
    points = len(stream.published) + len(stream.abstained)
    wanted = min(len(audits) // _AUDITS_A_STRATUM, _MOST_STRATA)
    strata = np.zeros(len(audits), np.int64)
    shares: list[float] = []
    for kind, pool in enumerate((stream.abstained, stream.published)):
        count = max(round(wanted * len(pool) / points), 1)
        edges = [pool[len(pool) * step // count] for step in range(1, count)]
        rows = published == kind
        strata[rows] = len(shares) + np.searchsorted(edges, scores[rows], "right")
        shares += list(np.bincount(np.searchsorted(edges, pool, "right"), minlength=count) / points)
    return strata, np.array(shares)


def lower_bound(share: ArrayLike, size: ArrayLike, confidence: float) -> Floats:
    """Wilson's one-sided bound on a share that was seen in a sample of this size."""
    z, seen, count = NormalDist().inv_cdf(confidence), np.clip(share, 0, 1), np.asarray(size)
    reach = z * np.sqrt(count * seen * (1 - seen) + z**2 / 4)
    return np.asarray(np.clip((seen * count + z**2 / 2 - reach) / (count + z**2), 0, seen))
