"""Tagging many documents, so that one which is past a limit harms no other."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec

from tagtide.chain.document import Document
from tagtide.corpus.batch import Batch
from tagtide.corpus.summary import Summary
from tagtide.errors import DocumentError

if TYPE_CHECKING:
    from tagtide.chain.model import Model, Predictions

_DIGITS = 4


def predict_around(
    model: "Model",
    documents: Sequence[Document],
    min_score: float = 0.0,
    known: Mapping[int, str] | None = None,
) -> tuple["Predictions", dict[int, str]]:
    """Predictions, and the rows that were refused, with why. Those abstain, as `known` ones do."""
    refused = dict(known or {})
    try:
        return model.predict(_without(documents, refused), min_score), refused
    except DocumentError:
        for row, document in enumerate(_without(documents, refused)):
            try:
                model.predict([document])
            except DocumentError as error:
                refused[row] = str(error)
    return model.predict(_without(documents, refused), min_score), refused


def _without(documents: Sequence[Document], rows: Mapping[int, str]) -> Sequence[Document]:
    if not rows:
        return documents
    return [Document() if row in rows else document for row, document in enumerate(documents)]


class Result(msgspec.Struct, gc=False, omit_defaults=True):
    """One row's answer. On abstaining, `label` is empty and `reason` says why."""

    id: str
    label: str
    score: float
    reason: str = ""
    top: list[dict[str, str | float]] | None = None
    terms: list[dict[str, str | float]] | None = None


@dataclass
class Tagger:
    """Tags a corpus a batch at a time: a result for every row, readable or not."""

    model: "Model"
    summary: Summary
    top: int = 0
    min_score: float = 0.0
    explain: bool = False

    def tag(self, batch: Batch) -> list[Result]:
        predictions, refused = predict_around(
            self.model, batch.documents, self.min_score, batch.problems
        )
        for row, reason in sorted(refused.items()):
            self.summary.skip(reason, batch.place(row))
        tags = predictions.tags(self.model.labels, self.top)
        results = []
        for row, (document, tag) in enumerate(zip(batch.documents, tags, strict=True)):
            self.summary.documents += 1
            name = document.id or str(self.summary.documents)
            result = Result(
                name, tag.label, round(tag.score, _DIGITS), refused.get(row, tag.reason)
            )
            if self.top:
                result.top = _ranked("label", "score", tag.top)
            if self.explain:
                terms = self.model.explain(document) if tag.label else []
                result.terms = _ranked("term", "weight", terms)
            results.append(result)
        return results


def _ranked(key: str, by: str, pairs: Iterable[tuple[str, float]]) -> list[dict[str, str | float]]:
    return [{key: name, by: round(value, _DIGITS)} for name, value in pairs]
