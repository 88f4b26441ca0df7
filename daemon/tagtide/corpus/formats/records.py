"""Documents from records: JSON objects, or whatever a Python caller hands over."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TypeGuard

from tagtide.chain.document import Document
from tagtide.corpus.fields import as_text, find_columns, require_columns
from tagtide.corpus.formats.envelopes import unpacked
from tagtide.corpus.options import ReadOptions
from tagtide.corpus.rows import SEVERAL_LABELS, Rows, documents_of
from tagtide.corpus.summary import Summary
from tagtide.errors import CorpusError

_BATCH_ITEMS = 1024


@dataclass(frozen=True)
class Unreadable:
    """Stands where a record could not be parsed."""

    reason: str


@dataclass
class Records:
    """Reads one source's records, whose keys may differ from one to the next."""

    name: str
    unit: str
    options: ReadOptions
    summary: Summary
    checked: bool = False

    def batches(self, groups: Iterable[tuple[list[Any], Sequence[int]]]) -> Iterator[Rows]:
        """A batch for each group of records, given with their numbers."""
        for records, numbers in groups:
            if records:
                yield self._batch(records, numbers)

    def _batch(self, records: list[Any], numbers: Sequence[int]) -> Rows:
        problems: dict[int, str] = {}
        if set(map(type, records)) != {dict}:
            records = [self._as_object(record, row, problems) for row, record in enumerate(records)]
        keys = list(map(str, dict.fromkeys(chain.from_iterable(records))))
        found = find_columns(keys, self.options)
        if len(records) == 1 and (inner := unpacked(records[0], found)):
            return self._batch(inner, [numbers[0]] * len(inner))
        # A lone record in a pipe says too little about the corpus to condemn it.
        if not self.checked and len(records) - len(problems) > 1:
            self.checked = True
            require_columns(self.name, keys, self.options)
        fields = {name: self._values(name, found[name], records, problems) for name in found}
        documents = documents_of(fields or {"text": [""] * len(records)}, problems)
        return Rows(documents, keys, records, problems, self.name, self.unit, numbers)

    def _as_object(self, record: object, row: int, problems: dict[int, str]) -> Mapping[str, Any]:
        if isinstance(record, Mapping):
            return record
        if isinstance(record, str):
            return {self.options.fields.get("text", "text"): record}
        problems[row] = record.reason if isinstance(record, Unreadable) else "not a JSON object"
        return {}

    def _values(
        self, name: str, keys: list[str], records: list[Any], problems: dict[int, str]
    ) -> list[str]:
        *better, last = keys
        values = [record.get(last, "") for record in records]
        for key in reversed(better):
            pairs = zip([record.get(key) for record in records], values, strict=True)
            values = [worse if value in (None, "") else value for value, worse in pairs]
        if set(map(type, values)) == {str}:
            return values
        return [self._text(name, value, row, problems) for row, value in enumerate(values)]

    def _text(self, name: str, value: object, row: int, problems: dict[int, str]) -> str:
        if name == "id" or not isinstance(value, list | dict | bytes):
            return as_text(value)
        if not isinstance(value, list) or any(isinstance(part, list | dict) for part in value):
            problems[row] = f"its {name} is not text"
            return ""
        if name != "label":
            return "\n".join(map(as_text, value))  # scrapers keep paragraphs as a list
        if len(value) > 1:
            self.summary.note(SEVERAL_LABELS)
        return as_text(value[0]) if value else ""


def read_items(items: Iterator[object], options: ReadOptions, summary: Summary) -> Iterator[Rows]:
    """Documents, dicts, (text, label) pairs or strings."""
    records = Records("the corpus", "item", options, summary)
    start = 1
    while group := list(islice(items, _BATCH_ITEMS)):
        numbers = range(start, start + len(group))
        start += len(group)
        documents = list(filter(_is_sound, group))
        if len(documents) == len(group):
            yield Rows(documents, Document.__struct_fields__, (), {}, "the corpus", "item", numbers)
        else:
            yield from records.batches([(list(map(_as_record, group)), numbers)])


def _is_sound(item: object) -> TypeGuard[Document]:
    """Nothing stops a caller from putting a number or None in a `Document`."""
    return isinstance(item, Document) and (
        type(item.text) is type(item.title) is type(item.html) is type(item.label) is str
    )


def _as_record(item: Any) -> object:
    match item.tolist() if hasattr(item, "tolist") else item:  # a row of a numpy array
        case str() | Mapping():
            return item
        case Document():
            return {name: getattr(item, name) for name in item.__struct_fields__}
        case [text, label]:
            return {"text": text, "label": label}
    if item is None or isinstance(item, float):  # a gap in a data frame's column
        return ""
    raise CorpusError(
        f"the corpus holds a {type(item).__name__}; "
        "give Documents, dicts, (text, label) pairs or strings"
    )
