"""JSON in other tools' shapes: an API's envelope, a data frame, or a labelling tool's task."""

from collections.abc import Mapping
from typing import Any

from tagtide.corpus.fields import CONTENT
from tagtide.corpus.labels import names_in
from tagtide.corpus.summary import Summary

_CHOICES = {"choices", "taxonomy"}
_FEED_TEXTS = {"description", "summary"}
_FEED_LISTS = {"data", "items", "list", "rows", "records", "results", "entries", "articles", "news"}


def unpacked(record: Mapping[str, Any], found: Mapping[str, list[str]]) -> list[Any]:
    """The records inside `record`, or none if it is one document. `found` is its fields' keys."""
    values = list(record.values())
    if isinstance(names := record.get("columns"), list) and isinstance(record.get("data"), list):
        rows = (row for row in record["data"] if isinstance(row, list))
        if records := [dict(zip(map(str, names), row, strict=False)) for row in rows]:
            return records
    alike = all(type(v) is dict and v.keys() == values[0].keys() for v in values)
    if CONTENT.isdisjoint(found):
        return values if alike and len(values) > 1 else _only_list(record)
    if alike:
        # {"text": {"0": ...}, ...} is pandas' columns, but {"text": {"en": ...}} is not.
        keys = [key for key in values[0] if str(key).isdecimal()]
        return [{name: record[name][key] for name in record} for key in keys]
    # With no labels or ids beside them, a list of texts is one text's paragraphs.
    if all(type(v) is list and len(v) == len(values[0]) for v in values) and found.keys() - CONTENT:
        return [dict(zip(record, row, strict=True)) for row in zip(*values, strict=True)]
    # A feed has a title and a description of its own, but no body and no label.
    if "html" in found or "label" in found or not _FEED_TEXTS.issuperset(found.get("text", ())):
        return []
    return _only_list({key: record[key] for key in _FEED_LISTS & record.keys()})


def _only_list(record: Mapping[str, Any], levels: int = 3) -> list[Any]:
    """The one list of objects in {"total": 2, "data": [...]} or {"data": {"list": [...]}}."""
    values = record.values()
    lists = [each for each in values if isinstance(each, list) and each and type(each[0]) is dict]
    if not lists and levels > 1:
        inner = (_only_list(each, levels - 1) for each in values if isinstance(each, dict))
        lists = list(filter(None, inner))
    return lists[0] if len(lists) == 1 else []


def from_task(record: Mapping[str, Any], summary: Summary) -> Mapping[str, Any]:
    """Label Studio keeps the document under `data`, and each person's choices in `annotations`."""
    match record:
        case {"data": dict(data), "annotations": [*annotations]}:
            kept = [each for each in annotations if not at_path(each, "was_cancelled")]
            values = at_path(kept, "result.value")
            choices = [names_in(v) for v in values if isinstance(v, dict) and v.keys() & _CHOICES]
            if len({frozenset(map(str, each)) for each in choices}) > 1:
                summary.note("A task whose annotations disagree counts as having no label")
                choices = [[]]
            return {**record, **data} | ({"label": choices[0]} if choices else {})
    return record


def at_path(value: Any, path: str) -> Any:
    """Dots lead into objects. In a list, a number picks an item, and a name looks in each."""
    for step in path.split("."):
        if isinstance(value, list) and step.isdecimal():
            value = next(iter(value[int(step) :]), None)
        elif isinstance(value, list):
            inner = (at_path(each, step) for each in value)
            value = [x for each in inner for x in (each if isinstance(each, list) else [each])]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value
