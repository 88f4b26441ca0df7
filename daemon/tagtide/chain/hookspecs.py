"""The hooks that a plugin module implements. Each is called once, at start-up."""

from collections.abc import Mapping
from pathlib import Path

import pluggy

from tagtide.chain.stages import Stage

PROJECT = "tagtide"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def register_stages() -> Mapping[str, type[Stage]]:  # type: ignore[empty-body]
    """Stage classes, by the names that chains use."""


@hookspec
def register_chains() -> Mapping[str, Path]:  # type: ignore[empty-body]
    """Chains' TOML files, by the names that `--chain` takes."""
