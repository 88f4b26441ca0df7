"""How often a model is right on the stream, from a few audits."""

from collections.abc import Sequence

import msgspec
import numpy as np

from tagtide.evaluation.verdicts import Profile, Verdict, columns

MIN_AUDITS = 20
_Z = 1.96


class Estimate(msgspec.Struct, frozen=True):
    """The stream's accuracy, and its 95% interval."""

    accuracy: float
    low: float
    high: float
    audits: int


def estimate_accuracy(audits: Sequence[Verdict], stream: Profile | None) -> Estimate | None:
    """None with fewer than `MIN_AUDITS`."""
    if (size := len(audits)) < MIN_AUDITS:
        return None
    share = float(columns(audits)[2].mean())
    middle = (share * size + _Z**2 / 2) / (size + _Z**2)
    reach = float(_Z * np.sqrt(size * share * (1 - share) + _Z**2 / 4) / (size + _Z**2))
    return Estimate(share, middle - reach, middle + reach, size)
