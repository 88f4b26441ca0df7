"""A tag's fields on a stream, from a model's predictions or from a person's label."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from tagtide.chain.document import Document
from tagtide.chain.topics import NONE
from tagtide.errors import TagtideError

if TYPE_CHECKING:
    from tagtide.chain.model import Model
    from tagtide.chain.predictions import Predictions, Ranked, Tag

#: By the field's name, a value for each document. An empty value adds no field, but for `label`.
Columns = dict[str, list[str]]

NAMES = {"source", "id", "label", "score", "model", "top", "reason", "guess", "labels", "corrected"}


class _Scored(msgspec.Struct, gc=False):
    label: str
    score: float


def tag_columns(
    model: "Model", documents: Sequence[Document], predictions: "Predictions", top: int = 0
) -> Columns:
    """Every field but `source`, `id`, `score` and `model`, less those that no document has."""
    topics, outputs = model.labels, output_names()
    tags = predictions.tags(topics, top) if top or outputs else []
    columns = {
        "label": predictions.names(topics),
        "labels": _several(predictions, topics),
        "top": _as_json(tag.top for tag in tags) if top else None,
        "reason": predictions.reasons(),
        "guess": predictions.guesses(topics),
    }
    columns |= _outputs(documents, tags) if outputs else {}
    return {name: column for name, column in columns.items() if column}


def corrected_fields(
    document: Document, topics: Sequence[str], replaced: Iterable[str] = ()
) -> dict[str, str]:
    """A person's label as a tag. It has `top` and `labels` if the `replaced` fields have them."""
    ranked = tuple((topic, 1.0) for topic in topics if topic != NONE)
    fields = {"label": ranked[0][0] if ranked else "", "score": "1.0"}
    lists = {*replaced, *["labels"] * (len(ranked) > 1)}
    fields |= {name: _as_json([ranked])[0] for name in ("labels", "top") if name in lists}
    fields |= {} if ranked else {"reason": "none of the topics"}
    fields["corrected"] = "1"
    if output_names():
        from tagtide.chain.predictions import Tag

        tag = Tag(fields["label"], 1.0, fields.get("reason", ""))
        tag = msgspec.structs.replace(tag, **{n: ranked for n in ("labels", "top") if n in lists})
        with suppress(TagtideError):  # a person's label is published whatever a plugin makes of it
            fields |= {name: one for name, (one,) in _outputs([document], [tag]).items() if one}
    return fields


def topics_key(label: str, labels: str = "") -> str:
    """Equal for two tags that publish the same topics, given these two fields of each."""
    with suppress(msgspec.DecodeError):  # in an older release's tag, it may be a copied field
        if labels:
            others = {each.label for each in msgspec.json.decode(labels, type=list[_Scored])}
            return "\n".join([label, *sorted(others - {label})])
    return label


def _several(predictions: "Predictions", topics: Sequence[str]) -> list[str] | None:
    if not (chosen := predictions.chosen):
        return None
    scores = chosen.scores.astype(float).round(4).tolist()
    return _lines(chosen.by_document(tuple(map(_Scored, predictions.chosen_names(topics), scores))))


def _as_json(rankings: "Iterable[Ranked]") -> list[str]:
    return _lines([[_Scored(topic, round(score, 4)) for topic, score in r] for r in rankings])


def _lines(rows: Sequence[Sequence[_Scored]]) -> list[str]:
    return msgspec.json.Encoder().encode_lines(rows).decode().split("\n")[:-1]


def output_names() -> set[str]:
    from tagtide.chain.registry import registry  # slow to import, and only tagging needs it

    return {output.name for output in registry().outputs}


def _outputs(documents: Sequence[Document], tags: "Sequence[Tag]") -> Columns:
    from tagtide.chain.outputs import output_columns

    return output_columns(documents, tags)
