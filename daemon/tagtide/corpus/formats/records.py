"""Documents from records: JSON objects, or whatever a Python caller hands over."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TypeGuard

from tagtide.chain.document import Document
from tagtide.corpus.documents import fill
from tagtide.corpus.fields import find_columns, require_columns
from tagtide.corpus.formats.envelopes import unpacked
from tagtide.corpus.options import ReadOptions
from tagtide.corpus.rows import Rows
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
        batch = Rows([], keys, records, problems, self.name, self.unit, numbers)
        return fill(batch, found, lambda key: [r.get(key, "") for r in records], self.options)

    def _as_object(self, record: object, row: int, problems: dict[int, str]) -> Mapping[str, Any]:
        if isinstance(record, Mapping):
            return record
        if isinstance(record, str):
            return {self.options.fields.get("text", "text"): record}
        problems[row] = record.reason if isinstance(record, Unreadable) else "not a JSON object"
        return {}


def read_items(
    items: Iterator[object], options: ReadOptions, summary: Summary, name: str = "the corpus"
) -> Iterator[Rows]:
    """Documents, dicts, (text, label) pairs or strings."""
    records = Records(name, "item", options, summary)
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
