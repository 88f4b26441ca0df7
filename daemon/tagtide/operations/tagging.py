"""Tagging a corpus."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec

from tagtide.chain.document import Document
from tagtide.chain.isolation import predict_around
from tagtide.corpus.rows import Rows
from tagtide.corpus.summary import Summary

if TYPE_CHECKING:
    from tagtide.chain.model import Model

_DIGITS = 4


class Result(msgspec.Struct, gc=False, omit_defaults=True):
    """One row's answer. On abstaining, `label` is empty and `reason` says why."""

    id: str
    label: str
    score: float
    reason: str = ""
    top: list[dict[str, str | float]] | None = None
    terms: list[dict[str, str | float]] | None = None


@dataclass
class RowTagger:
    """Tags a corpus a batch at a time: a result for every row, readable or not."""

    model: "Model"
    summary: Summary
    top: int = 0
    min_score: float = 0.0
    explain: bool = False

    def tag(self, batch: Rows) -> list[Result]:
        documents = [
            Document() if row in batch.problems else document
            for row, document in enumerate(batch.documents)
        ]
        predictions, refused = predict_around(self.model, documents, self.min_score)
        refused |= batch.problems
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
