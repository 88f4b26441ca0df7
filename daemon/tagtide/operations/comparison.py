"""Trains a chain and measures it, so that chains can be set side by side."""

import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle

import msgspec

from tagtide.chain.document import Document
from tagtide.chain.isolation import predict_around
from tagtide.chain.model import Model
from tagtide.chain.stages import Chain
from tagtide.errors import TagtideError
from tagtide.evaluation.scores import evaluate
from tagtide.learning.training import train

_BATCH = 256
_SECONDS_TIMED = 0.5


class Measurement(msgspec.Struct, frozen=True):
    """Scores are fractions of 1."""

    accuracy: float
    macro_f1: float
    kappa: float
    training_seconds: float
    documents_per_second: float
    model_bytes: int
    notes: list[str]


def measure(
    chain: Chain, training: Sequence[Document], test: Sequence[Document], seed: int = 0
) -> Measurement:
    started = time.perf_counter()
    model = train(training, chain=chain, seed=seed)
    seconds = time.perf_counter() - started
    result = evaluate(model, test)
    scores = (result.accuracy, result.macro_f1, result.kappa)
    size = len(model.to_bytes())
    return Measurement(*scores, seconds, _speed(model, test), size, model.notes)


def warm_up(chain: Chain) -> None:
    """Load the dictionary and the compiled code, so that neither counts as training time."""
    texts = {"a": "央行 rates 1", "b": "球队 wins 2"}
    documents = [
        Document(f"{text} {n}", label=label) for label, text in texts.items() for n in "34"
    ]
    with suppress(TagtideError):  # a chain may rightly refuse so little
        train(documents, chain=chain)


def _speed(model: Model, documents: Sequence[Document]) -> float:
    """Documents a second, from text to label, in batches as a worker takes them."""
    tagged, started = 0, time.perf_counter()
    for first in cycle(range(0, len(documents), _BATCH)):
        batch = documents[first : first + _BATCH]
        predict_around(model, batch)
        tagged += len(batch)
        if time.perf_counter() - started >= _SECONDS_TIMED:
            break
    return tagged / (time.perf_counter() - started)
