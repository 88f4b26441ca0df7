"""Copies and compares whatever stages take and give."""

from collections.abc import Mapping
from dataclasses import fields

import numpy as np
from scipy.sparse import issparse

from tagtide.chain.batches import Batch
from tagtide.chain.lesson import Lesson
from tagtide.chain.stages import Stage

# Sums in float32 differ this much with the order of their terms.
ROUNDING = 1e-4


class Breach(Exception):
    """A promise of the contract that was not kept."""


def require(kept: object, otherwise: str) -> None:
    if not kept:
        raise Breach(otherwise)


def snapshot(value: object) -> object:
    """A copy as dicts, lists and dense arrays, which later changes to `value` do not reach."""
    if issparse(value):
        return value.toarray()  # type: ignore[attr-defined]
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, Stage):
        return snapshot(vars(value))
    if isinstance(value, Batch | Lesson):
        given = [field.name for field in fields(value) if field.name != "notes"]
        return {name: snapshot(getattr(value, name)) for name in given}
    if isinstance(value, Mapping):
        return {key: snapshot(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [snapshot(item) for item in value]
    return value


def alike(one: object, other: object, tolerance: float = 0.0) -> bool:
    """Whether two snapshots agree, to `tolerance` of each array's largest value, or of 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(alike(one[k], other[k], tolerance) for k in one)
    if isinstance(one, list) and isinstance(other, list):
        pairs = zip(one, other, strict=False)
        return len(one) == len(other) and all(alike(a, b, tolerance) for a, b in pairs)
    if isinstance(one, np.ndarray | float) or isinstance(other, np.ndarray | float):
        first, second = np.asarray(one), np.asarray(other)
        if first.shape != second.shape or not {first.dtype.kind, second.dtype.kind} <= set("biuf"):
            return bool(np.array_equal(first, second))
        slack = tolerance * np.abs(first[np.isfinite(first)]).max(initial=1)
        return np.allclose(first, second, rtol=0, atol=slack, equal_nan=True)
    return one is other or bool(one == other)
