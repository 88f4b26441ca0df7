"""How often a model is right on the stream, from a few audits."""

from collections.abc import Sequence

import msgspec
import numpy as np

from tagtide.evaluation.sampling import lower_bound, stratify
from tagtide.evaluation.verdicts import Profile, Verdict, columns

MIN_AUDITS = 20  # with fewer, the interval can be over 40 points wide
_EACH_SIDE = 0.975
# More variance: a fold learned from fewer labels than the model, and folds are not independent.
_FOLD_DOUBT = 0.4


class Estimate(msgspec.Struct, frozen=True):
    """The stream's accuracy, and its 95% interval."""

    accuracy: float
    low: float
    high: float
    audits: int


def estimate_accuracy(
    audits: Sequence[Verdict], stream: Profile | None, folded: int = 0
) -> Estimate | None:
    """The audits, weighted to score as the stream does now. None with under `MIN_AUDITS`.

    `folded` of them were answered by cross-validation, and not by the model itself.
    """
    if len(audits) < MIN_AUDITS:
        return None
    doubt = 1 + _FOLD_DOUBT * folded / len(audits)
    plain, weighted = _estimate(audits, None, doubt), _estimate(audits, stream, doubt)
    # A model can be surer of a pool that it learned from than it is right, so high scores alone
    # never raise the lower bound.
    return msgspec.structs.replace(weighted, low=min(plain.low, weighted.low))


def _estimate(audits: Sequence[Verdict], stream: Profile | None, doubt: float) -> Estimate:
    strata, shares = stratify(audits, stream)
    sizes = np.bincount(strata, minlength=len(shares))
    right = np.bincount(strata, columns(audits)[2], len(shares))
    accuracy = float(np.clip(shares @ np.where(sizes, right / sizes.clip(1), 0.5), 0, 1))
    # Half a right and half a wrong answer more, so that a unanimous stratum still has a variance.
    rates = (right + 0.5) / (sizes + 1)
    mean = float(shares @ rates)
    variance = float(shares**2 @ (rates * (1 - rates) / sizes.clip(1)))
    if stream and stream.documents:
        variance += float(shares @ (rates - mean) ** 2) / stream.documents
    size = mean * (1 - mean) / variance / doubt  # of a plain sample that would say as much
    low, low_of_wrong = lower_bound([accuracy, 1 - accuracy], size, _EACH_SIDE).tolist()
    return Estimate(accuracy, low, 1 - low_of_wrong, len(audits))
