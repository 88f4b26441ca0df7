"""The hooks that a plugin module implements. Each is called once, at start-up."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO, Protocol, TypeAlias

import pluggy

from tagtide.chain.document import Document
from tagtide.chain.predictions import Tag
from tagtide.chain.stages import Stage

#: From an open file to its records, whose keys are read as a table's columns are.
Format: TypeAlias = Callable[[BinaryIO], Iterable[Mapping[str, object]]]
#: From a batch's documents and tags to a value for each. An empty value adds no field.
Output: TypeAlias = Callable[[Sequence[Document], Sequence[Tag]], Sequence[str]]


class InputStream(Protocol):
    """What a command gets for a parameter of this type. Each method may raise ServerError."""

    def send(self, documents: Iterable[Document]) -> int:
        """Publish them in the stream's layout, and say how many there were."""

    def send_once(self, record: str, documents: Iterable[tuple[bytes, Document]]) -> int:
        """Publish those whose keys the named record lacks, and say how many those were."""

    def forget(self, record: str, seconds: float) -> None:
        """Drop the keys that `send_once` has not been given for this long."""


PROJECT = "tagtide"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def register_stages() -> Mapping[str, type[Stage]]:  # type: ignore[empty-body]
    """Stage classes, by the names that chains use."""


@hookspec
def register_chains() -> Mapping[str, Path]:  # type: ignore[empty-body]
    """Chains' TOML files, by the names that `--chain` takes."""


@hookspec
def register_commands() -> Mapping[str, Callable[..., None]]:  # type: ignore[empty-body]
    """Functions, by the names that `tagtide NAME` runs them under."""


@hookspec
def register_formats() -> Mapping[str, Format]:  # type: ignore[empty-body]
    """Readers of corpus files, by the name that `--format` takes, which is also their suffix."""


@hookspec
def register_fields() -> Iterable[str]:  # type: ignore[empty-body]
    """The names of other fields and columns to keep, for `Document.field`."""


@hookspec
def register_outputs() -> Mapping[str, Output]:  # type: ignore[empty-body]
    """More fields for each tag, by their names."""
