"""What a stage has learned: arrays, sparse matrices and JSON, nested freely. Never pickle."""

import json
import reprlib
from collections.abc import Mapping
from typing import Any, TypeAlias, cast

import numpy as np
from scipy.sparse import issparse

from tagtide.compiled.arrays import Array, Matrix

State: TypeAlias = dict[str, Any]


def flatten(value: Any, arrays: dict[str, Array]) -> Any:
    """`value` as JSON, with its arrays moved into `arrays`."""
    if issparse(value):
        matrix = Matrix(cast(Any, value))
        parts = [matrix.data, matrix.indices, matrix.indptr, matrix.shape]
        return {"$matrix": flatten(parts, arrays)}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        name = str(len(arrays))
        arrays[name] = np.asarray(value, order="C")
        return {"$array": name}
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {"$table": {key: flatten(item, arrays) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return [flatten(item, arrays) for item in value]
    if isinstance(value, np.number | np.bool):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(
        f"its state holds {reprlib.repr(value)}, which cannot be saved; use numeric arrays, "
        "sparse matrices, numbers, strings, lists, and dicts with string keys"
    )


def unflatten(value: Any, arrays: Mapping[str, Array]) -> Any:
    if isinstance(value, list):
        return [unflatten(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if "$array" in value:
        return arrays[value["$array"]]
    if "$matrix" in value:
        *parts, shape = unflatten(value["$matrix"], arrays)
        matrix = Matrix(tuple(parts), shape=tuple(shape))
        matrix.check_format()  # kernels trust the indices
        return matrix
    return {key: unflatten(item, arrays) for key, item in value["$table"].items()}


def as_saved(state: State) -> State:
    """`state` as a model file would give it back, so that fresh and loaded models are alike."""
    arrays: dict[str, Array] = {}
    saved: State = unflatten(json.loads(json.dumps(flatten(state, arrays))), arrays)
    return saved
