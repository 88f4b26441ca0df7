"""Finds the documents that spoil a batch, so that the others are served as usual."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from tagtide.chain.document import Document
from tagtide.chain.model import Model, Predictions
from tagtide.errors import DocumentError

T = TypeVar("T")


def isolate(work: Callable[[range], T], rows: range, refused: dict[int, str]) -> list[T]:
    """Do `work` on `rows`, halving them until each that raises DocumentError stands alone."""
    try:
        return [work(rows)]
    except DocumentError as error:
        if len(rows) == 1:
            refused[rows.start] = str(error)
            return []
    halves = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    return [part for half in halves for part in isolate(work, half, refused)]


def predict_around(
    model: Model, documents: Sequence[Document], min_score: float = 0.0
) -> tuple[Predictions, dict[int, str]]:
    """Predictions, and the rows that were refused, with why. Those abstain."""
    refused: dict[int, str] = {}
    parts = isolate(
        lambda rows: model.predict(documents[rows.start : rows.stop], min_score),
        range(len(documents)),
        refused,
    )
    if refused:
        readable = [Document() if row in refused else each for row, each in enumerate(documents)]
        parts = [model.predict(readable, min_score)]
    return parts[0], refused
