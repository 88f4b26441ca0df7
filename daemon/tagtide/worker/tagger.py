"""Tags a batch so that a bad document harms no other, and a bad plugin harms no document."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from tagtide.chain.document import Document
from tagtide.chain.isolation import isolate
from tagtide.chain.model import Model
from tagtide.chain.predictions import Predictions
from tagtide.chain.probe import check_model, describe_failure
from tagtide.errors import DocumentError
from tagtide.runtime.vitals import Activity
from tagtide.transport.delivery import Delivery, Tagged
from tagtide.transport.fields import Columns, tag_columns
from tagtide.worker.blame import Inquiry

_Part = tuple[Predictions, Columns]


@dataclass
class Tagger:
    inquiry: Inquiry
    min_score: float = 0.0
    top: int = 0

    def tag(self, model: Model, batch: Delivery) -> Tagged:
        count, refused = len(batch.documents), dict[int, str]()
        unexplained: list[Document] = []  # a plugin may be at fault
        # Singly if need be, so that the supervisor knows which one hangs or kills this process.
        step = 1 if batch.redelivered else max(count, 1)
        attempt = partial(self._attempt, model, batch, unexplained)
        spans = (range(first, first + step) for first in range(0, count, step))
        parts = [part for span in spans for part in isolate(attempt, span, refused)]
        self.inquiry.vitals.note(Activity.READING)
        batch.reject(refused)
        tagged = _gather(model, batch, parts)
        if tagged.scores.any():
            self.inquiry.witness = batch.documents[tagged.scores.argmax()]
        elif unexplained:
            self.inquiry.hold(model, unexplained, lambda d: self._judge(model, [d])[0].scores[0])
        return tagged

    def _attempt(
        self, model: Model, batch: Delivery, unexplained: list[Document], rows: range
    ) -> _Part:
        """Raises DocumentError for whatever goes wrong, unless the model can tag nothing at all."""
        documents, alone = batch.documents[rows.start : rows.stop], len(rows) == 1
        if alone and (verdict := self.inquiry.verdict(documents[0])):
            unexplained += documents
            raise DocumentError(verdict)
        self.inquiry.watch(documents[0] if batch.redelivered else None)
        try:
            return self._judge(model, documents)
        except (Exception, SystemExit) as error:
            if alone or len(rows) == len(batch.documents):
                self.inquiry.vitals.note(Activity.CHECKING_MODEL)
                check_model(model)
            if alone and not isinstance(error, DocumentError):
                unexplained += documents
            raise DocumentError(describe_failure(error)) from None

    def _judge(self, model: Model, documents: Sequence[Document]) -> _Part:
        predictions = model.predict(documents, self.min_score)
        return predictions, tag_columns(model, documents, predictions, self.top)


def _gather(model: Model, batch: Delivery, parts: Sequence[_Part]) -> Tagged:
    columns: Columns = {}
    for name in dict.fromkeys(chain(["label"], *(each for _, each in parts))):
        columns[name] = []
        for predictions, each in parts:
            columns[name] += each.get(name) or [""] * len(predictions.scores)
    none = np.empty(0, np.float32)
    scores = np.concatenate([none, *(predictions.scores for predictions, _ in parts)])
    unknown = np.concatenate([none, *(predictions.unknown_share for predictions, _ in parts)])
    return Tagged(batch, model.version, columns.pop("label"), scores, unknown, columns)
