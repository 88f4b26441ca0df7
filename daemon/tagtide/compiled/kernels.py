"""Compiled code and lookup tables, built once and cached for the user."""

import hashlib
import os
import pickle
import platform
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
import numpy as np
from numba.core import serialize
from numba.core.compiler_lock import global_compiler_lock

from tagtide.compiled.arrays import Array
from tagtide.files import cache_folder, locked, replacing

F = TypeVar("F", bound=Callable[..., Any])

# numba calls this to hand back each array, and crashes if Ctrl-C is raised inside it. Behind a
# cache written in C, no Python runs there.
serialize._numba_unpickle = cache(serialize._numba_unpickle)


@cache
def writable_cache() -> Path:
    folder = cache_folder()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    except OSError:
        pass
    # With a read-only home everything still works; it is only compiled at each start.
    _scratch.append(tempfile.TemporaryDirectory(prefix="tagtide-"))
    return Path(_scratch[0].name)


_scratch: list[tempfile.TemporaryDirectory[str]] = []


@cache
def _keep_choices_branch_free() -> None:
    # LLVM would turn `a if test else b` back into a jump, which text makes unpredictable.
    if platform.machine().lower() in ("x86_64", "amd64"):
        llvmlite.binding.set_option("tagtide", "-x86-cmov-converter=false")


def kernel(function: F) -> F:
    """Compile a function with numba on first use. It runs without the GIL or bounds checks.

    The cache notices changes to the function's own file only: keep its helpers beside it.
    Return plain tuples: building a named one runs Python, where Ctrl-C would crash numba.
    """
    folder = writable_cache() / "code"
    folder.mkdir(exist_ok=True)
    others, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        compiled = numba.njit(function, cache=True, nogil=True, error_model="numpy")
    finally:
        numba.config.CACHE_DIR = others
    compile_unlocked = compiled.compile

    def compile_alone(signature: object) -> object:
        # numba numbers its cache files without a lock, so two processes could swap theirs.
        lock = folder / f"{function.__module__}.{function.__name__}.lock"
        with global_compiler_lock, locked(lock):
            _keep_choices_branch_free()
            try:
                return compile_unlocked(signature)
            except (EOFError, pickle.UnpicklingError):  # a power cut can leave a file short
                for damaged in folder.glob(f"*/*.{function.__name__}-*.nb?"):
                    damaged.unlink(missing_ok=True)
                return compile_unlocked(signature)

    compiled.compile = compile_alone
    return cast(F, compiled)


def helper(function: F) -> F:
    """Compile a function into the kernels that call it. It may not allocate or return arrays."""
    # Reference counting on array arguments would cost more than a small helper's own work.
    return cast(F, numba.njit(function, forceinline=True, error_model="numpy", _nrt=False))


def cached_tables(name: str, key: str, build: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """The arrays that `build` makes for `key`, mapped from a file that all processes share."""
    digest = hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()[:16]
    path = writable_cache() / f"{name}-{digest}.npy"
    with locked(path.with_suffix(".lock")):
        try:
            record = np.load(path, mmap_mode="c")
        except (OSError, ValueError, EOFError):
            with replacing(path) as draft:
                np.save(draft, _as_record(build()))
            record = np.load(path, mmap_mode="c")
    return {field: np.asarray(record[field][0]) for field in record.dtype.names}


def _as_record(arrays: dict[str, Array]) -> Array:
    # Widest first, so that every field stays aligned.
    names = sorted(arrays, key=lambda name: -arrays[name].dtype.alignment)
    layout = np.dtype([(name, arrays[name].dtype, arrays[name].shape) for name in names], True)
    return np.array([tuple(arrays[name] for name in names)], layout)
