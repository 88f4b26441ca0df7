"""Tagging a corpus."""

from collections.abc import Iterable
from dataclasses import dataclass

import msgspec

from tagtide.chain.document import Document
from tagtide.chain.isolation import predict_around
from tagtide.chain.model import Model, Tag
from tagtide.chain.outputs import output_columns
from tagtide.corpus.rows import Rows
from tagtide.corpus.summary import Summary
from tagtide.errors import ConfigError
from tagtide.learning.precision import sampled_cut

Ranked = list[dict[str, str | float]]

_DIGITS = 4


class TaggedRow(msgspec.Struct, gc=False, omit_defaults=True):
    """One row's answer. On abstaining, `label` is empty and `reason` says why."""

    id: str
    label: str
    score: float
    reason: str = ""
    guess: str = ""
    labels: Ranked | None = None
    top: Ranked | None = None
    terms: Ranked | None = None
    outputs: dict[str, str] | None = None  # the fields that plugins add

    def flat(self) -> dict[str, object]:
        """As JSON has it: plugins' fields stand beside ours."""
        fields: dict[str, object] = msgspec.to_builtins(self)
        fields.pop("outputs", None)
        return fields | (self.outputs or {})


def at_precision(model: Model, precision: float | None) -> tuple[Model, list[str]]:
    """The model with its cut, and what the user should know of it."""
    if precision is None:
        return model, []
    if not len(model.decision.sample):
        raise ConfigError(
            "this model holds no answers on held-out labels, so no precision can be promised; "
            "train it again, or use --min-score"
        )
    cut = sampled_cut(model, precision)
    remark = f"At a precision of {precision:g}, about {cut.coverage:.0%} of such news gets a topic"
    if cut.audits_needed:
        remark = (
            f"The model's held-out labels do not show a precision of {precision:g}, so no tag is "
            f"published. Ask for less, or train on at least {cut.audits_needed:,} more labels"
        )
    return model.with_cut(cut.threshold, precision), [remark]


@dataclass
class RowTagger:
    """Tags a corpus a batch at a time: a result for every row, readable or not."""

    model: Model
    summary: Summary
    top: int = 0
    min_score: float = 0.0
    explain: bool = False

    def tag(self, batch: Rows) -> list[TaggedRow]:
        documents = [
            Document() if row in batch.problems else document
            for row, document in enumerate(batch.documents)
        ]
        predictions, refused = predict_around(self.model, documents, self.min_score)
        refused |= batch.problems
        tags = predictions.tags(self.model.labels, self.top)
        for row, reason in sorted(refused.items()):
            self.summary.skip(reason, batch.place(row))
            documents[row], tags[row] = Document(), Tag("", 0.0, reason)
        results = list(map(self._result, batch.documents, tags))
        if columns := output_columns(documents, tags):
            for row, result in enumerate(results):
                result.outputs = {name: each[row] for name, each in columns.items() if each[row]}
        return results

    def _result(self, document: Document, tag: Tag) -> TaggedRow:
        self.summary.documents += 1
        name = document.id or str(self.summary.documents)
        result = TaggedRow(name, tag.label, round(tag.score, _DIGITS), tag.reason, tag.guess)
        if self.model.several:
            result.labels = _ranked("label", "score", tag.labels)
        if self.top:
            result.top = _ranked("label", "score", tag.top)
        if self.explain:
            terms = self.model.explain(document) if tag.label else []
            result.terms = _ranked("term", "weight", terms)
        return result


def _ranked(key: str, by: str, pairs: Iterable[tuple[str, float]]) -> Ranked:
    return [{key: name, by: round(value, _DIGITS)} for name, value in pairs]
