"""One JSON object that holds many documents: an API's envelope, or a table of columns."""

from collections.abc import Mapping
from typing import Any

from tagtide.corpus.fields import CONTENT

_LEVELS = 3
_FEED_TEXTS = {"description", "summary"}
_FEED_LISTS = {"data", "items", "list", "rows", "records", "results", "entries", "articles", "news"}


def unpacked(record: Mapping[str, Any], found: Mapping[str, list[str]]) -> list[Any]:
    """The records inside `record`, or none if it is one document. `found` is its fields' keys."""
    if CONTENT.isdisjoint(found):
        return _only_list(record, _LEVELS)
    if rows := _transposed(record, found):
        return rows
    # A feed has a title and a description of its own, but no body and no label.
    if "html" in found or "label" in found or not _FEED_TEXTS.issuperset(found.get("text", ())):
        return []
    return _only_list({key: record[key] for key in _FEED_LISTS & record.keys()}, _LEVELS)


def _only_list(record: Mapping[str, Any], levels: int) -> list[Any]:
    """The one list of objects in {"total": 2, "data": [...]} or {"data": {"list": [...]}}."""
    values = record.values()
    lists = [each for each in values if isinstance(each, list) and each and type(each[0]) is dict]
    if not lists and levels > 1:
        inner = (_only_list(each, levels - 1) for each in values if isinstance(each, dict))
        lists = list(filter(None, inner))
    return lists[0] if len(lists) == 1 else []


def _transposed(record: Mapping[str, Any], found: Mapping[str, list[str]]) -> list[Any]:
    """Rows from {"text": {"0": ...}, ...}, which pandas writes, or {"text": [...], ...}."""
    columns = list(record.values())
    if all(isinstance(column, dict) for column in columns):
        is_table = all(column.keys() == columns[0].keys() for column in columns)
        is_table = is_table and all(str(key).isdecimal() for key in columns[0])
        columns = [list(map(column.get, columns[0])) for column in columns] if is_table else []
    elif not all(isinstance(column, list) for column in columns) or found.keys() <= CONTENT:
        return []  # with no labels or ids beside them, a list of texts is one text's paragraphs
    if len(set(map(len, columns))) != 1:
        return []
    return [dict(zip(record, row, strict=True)) for row in zip(*columns, strict=True)]
