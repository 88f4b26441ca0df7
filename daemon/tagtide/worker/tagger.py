"""Tags a batch so that a bad document harms no other, and a bad plugin harms no document."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np

from tagtide.chain.model import Model, Predictions
from tagtide.chain.probe import check_model, describe_failure
from tagtide.errors import DocumentError
from tagtide.runtime.vitals import Activity, Vitals
from tagtide.transport.delivery import Delivery, Tagged
from tagtide.worker.blame import Inquiry, Witness


@dataclass
class _Failures:
    reasons: dict[int, str] = field(default_factory=dict)  # by position
    unexplained: list[Witness] = field(default_factory=list)  # a plugin may be at fault

    def add(self, batch: Delivery, position: int, reason: str, explained: bool = False) -> None:
        self.reasons[position] = reason
        if not explained:
            self.unexplained.append((batch.sources[position], batch.documents[position]))


@dataclass
class Tagger:
    vitals: Vitals
    inquiry: Inquiry
    min_score: float = 0.0
    top: int = 0

    def tag(self, model: Model, batch: Delivery) -> Tagged:
        everything = range(len(batch.documents))
        if batch.redelivered:
            # One at a time, so that the supervisor knows which one hangs or kills this process.
            spans = [range(position, position + 1) for position in everything]
        else:
            spans = [everything] if everything else []
        failures = _Failures()
        parts = [part for span in spans for part in self._predict(model, batch, span, failures)]
        self.vitals.note(Activity.READING)
        batch.reject(failures.reasons)
        tagged = self._gather(model, batch, parts)
        self.inquiry.review(model, tagged, failures.unexplained)
        return tagged

    def _predict(
        self, model: Model, batch: Delivery, span: range, failures: _Failures
    ) -> list[Predictions]:
        """Halve a span that fails until the documents at fault stand alone."""
        suspect = batch.sources[span.start] if len(span) == 1 else ""
        if suspect in self.inquiry.condemned:
            failures.add(batch, span.start, self.inquiry.condemned[suspect])
            return []
        self.vitals.note(Activity.TAGGING, suspect if batch.redelivered else "")
        try:
            return [model.predict(batch.documents[span.start : span.stop], self.min_score)]
        except (Exception, SystemExit) as error:
            reason, explained = describe_failure(error), isinstance(error, DocumentError)
        if len(span) == 1 or len(span) == len(batch.documents):
            self.vitals.note(Activity.CHECKING_MODEL)
            check_model(model)
        if len(span) == 1:
            failures.add(batch, span.start, reason, explained)
            return []
        halves = span[: len(span) // 2], span[len(span) // 2 :]
        return [part for half in halves for part in self._predict(model, batch, half, failures)]

    def _gather(self, model: Model, batch: Delivery, parts: Sequence[Predictions]) -> Tagged:
        labels: list[str] = []
        extras: dict[int, dict[str, str]] = {}
        for part in parts:
            if self.top:
                for position, top in enumerate(self._rank(model, part), len(labels)):
                    extras[position] = {"top": top}
            for position in np.flatnonzero(part.best < 0).tolist():
                extras.setdefault(len(labels) + position, {})["reason"] = part.reason(position)
            labels += part.names(model.labels)
        none = np.empty(0, np.float32)
        scores = np.concatenate([none, *(part.scores for part in parts)])
        unknown = np.concatenate([none, *(part.unknown_share for part in parts)])
        return Tagged(batch, model.version, labels, scores, unknown, extras)

    def _rank(self, model: Model, part: Predictions) -> list[str]:
        rankings = (
            [{"label": label, "score": round(score, 4)} for label, score in tag.top]
            for tag in part.tags(model.labels, self.top)
        )
        return [msgspec.json.encode(ranking).decode() for ranking in rankings]
