"""Judges, on held-out human labels alone, whether one way of training beats another."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from tagtide.compiled.arrays import Array
from tagtide.evaluation.verdicts import Verdict
from tagtide.learning.calibration import fit_calibration
from tagtide.learning.chances import fit_chances
from tagtide.learning.validation import HeldOut

T = TypeVar("T")

FEWEST_HELD_OUT = 10  # with fewer, a standard error means nothing
# How many standard errors a challenger must lead by. One pool has less to gain over another
# than over none, and gets a fresh try at the same labels every round, so its bar is higher.
BAR = 1.0
BAR_BETWEEN_POOLS = 2.0
# With fewer labels a teacher has most to give, and one of its rivals often leads by chance.
ENOUGH_TO_DROP_A_TEACHER = 200
_CHAIN_MARGIN = 0.005


def best_challenger(
    incumbent: HeldOut, challengers: Mapping[T, tuple[HeldOut, float]], stream_shares: Array
) -> T | None:
    """The best of those that clear their bar, if any does.

    People often label as many documents for each topic, whatever the stream holds. So a
    challenger must lead on the labels as they are, and with them weighted as in the stream.
    """
    targets = incumbent.targets
    if len(targets) < FEWEST_HELD_OUT or not challengers:
        return None
    as_in_stream = targets @ (stream_shares / targets.sum(axis=0).clip(1))
    to_beat, leads = credit(incumbent), {}
    for challenger, (held, bar) in challengers.items():
        gains = credit(held) - to_beat
        clear = gains.mean() > bar * gains.std(ddof=1) / np.sqrt(len(gains))
        if clear and gains @ as_in_stream > 0 and held.right.sum() >= incumbent.right.sum():
            leads[challenger] = gains.mean()
    return max(leads, key=leads.__getitem__, default=None)


def credit(held: HeldOut) -> Array:
    """For each document, 1 minus half the Brier score of the calibrated probabilities.

    Unlike right or wrong, it tells a near miss from a blunder, so few labels go further.
    """
    fitted = fit_chances(held, held.targets.sum(axis=0)) if held.several else fit_calibration(held)
    shares = fitted.probabilities(held.scores)
    return np.asarray(1 - np.square(shares - held.targets, dtype=float).sum(axis=1) / 2)


def judge_chain(new: Mapping[int, Verdict], live: Mapping[int, Verdict]) -> tuple[bool, str]:
    """Whether a new chain may go live, and why. It was asked for, so it need only be as good."""
    shared = new.keys() & live.keys()
    if len(shared) < FEWEST_HELD_OUT:
        return False, "was not taken, as there are too few human labels to judge it by"
    ours, theirs = (sum(each[key].right for key in shared) / len(shared) for each in (new, live))
    passed = ours >= theirs - _CHAIN_MARGIN
    return passed, (
        f"was {'taken' if passed else 'not taken'}: it is right on {ours:.1%} of "
        f"{len(shared):,} held-out human labels, and the live one on {theirs:.1%}"
    )
