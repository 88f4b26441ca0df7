"""Tags a batch so that a bad document harms no other, and a bad plugin harms no document."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np

from tagtide.broker.batch import Batch, Tagged
from tagtide.chain.document import Document
from tagtide.chain.model import Model, Predictions
from tagtide.errors import DocumentError, PluginError
from tagtide.service.vitals import Activity, Vitals

# Any working chain can tag this.
_KNOWN_GOOD = Document(
    title="央行下调利率，球队赢得比赛",
    text="记者今天从北京获悉，新的政策将于下月实施。Markets rose 2% on the news.",
)
_MAX_REASON_LENGTH = 500


def check_model(model: Model) -> None:
    """Load the model's compiled code, and refuse one that can tag nothing."""
    try:
        model.predict([_KNOWN_GOOD])
    except (Exception, SystemExit) as error:
        raise PluginError(
            f"the model {model.version} fails on every document ({_describe(error)}); "
            "repair its plugin or serve another model: the entries are waiting in the stream"
        ) from None


@dataclass
class Tagger:
    vitals: Vitals
    min_score: float = 0.0
    top: int = 0
    # Entries that have stopped earlier workers, with the reason for each one's dead letter.
    condemned: Mapping[str, str] = field(default_factory=dict)

    def tag(self, model: Model, batch: Batch) -> Tagged:
        everything = range(len(batch.documents))
        if batch.redelivered:
            # One at a time, so that the supervisor knows which one hangs or kills this process.
            spans = [range(position, position + 1) for position in everything]
        else:
            spans = [everything] if everything else []
        failures: dict[int, str] = {}
        parts = [part for span in spans for part in self._predict(model, batch, span, failures)]
        self.vitals.note(Activity.READING)
        batch.reject(failures)
        return self._gather(model, batch, parts)

    def _predict(
        self, model: Model, batch: Batch, span: range, failures: dict[int, str]
    ) -> list[Predictions]:
        """Halve a span that fails until the documents at fault stand alone."""
        suspect = batch.sources[span.start] if len(span) == 1 else ""
        if suspect in self.condemned:
            failures[span.start] = self.condemned[suspect]
            return []
        self.vitals.note(Activity.TAGGING, suspect if batch.redelivered else "")
        try:
            return [model.predict(batch.documents[span.start : span.stop], self.min_score)]
        except (Exception, SystemExit) as error:
            reason = _describe(error)
        if len(span) == 1 or len(span) == len(batch.documents):
            self.vitals.note(Activity.CHECKING_MODEL)
            check_model(model)
        if len(span) == 1:
            failures[span.start] = reason
            return []
        halves = span[: len(span) // 2], span[len(span) // 2 :]
        return [part for half in halves for part in self._predict(model, batch, half, failures)]

    def _gather(self, model: Model, batch: Batch, parts: Sequence[Predictions]) -> Tagged:
        names = np.array([*model.labels, ""], dtype=object)
        labels: list[str] = []
        extras: dict[int, dict[str, str]] = {}
        for part in parts:
            if self.top:
                for position, top in enumerate(self._rank(model, part), len(labels)):
                    extras[position] = {"top": top}
            for position in np.flatnonzero(part.best < 0).tolist():
                extras.setdefault(len(labels) + position, {})["reason"] = part.reason(position)
            labels += names[np.maximum(part.best, -1)].tolist()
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


def _describe(error: BaseException) -> str:
    said = str(error)[:_MAX_REASON_LENGTH]
    if isinstance(error, DocumentError):
        return said
    return f"the chain raised {type(error).__name__}: {said}"
