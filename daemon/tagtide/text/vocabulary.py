"""Which term each column of a matrix stands for."""

from functools import cached_property

import numpy as np

from tagtide.compiled.arrays import Array, Matrix, matrix_of
from tagtide.compiled.kernels import helper, kernel
from tagtide.compiled.prefetching import prefetch
from tagtide.errors import CorpusError
from tagtide.text.hashing import Tally, keys_of
from tagtide.text.spans import Spans, Text, decode

# A slot holds a key's low bits above its column plus one; the key's high bits choose the slot.
_COLUMN_BITS = np.uint64(26)
_COLUMN_MASK = np.uint64((1 << 26) - 1)
_EMPTY = np.uint64(0)
_AHEAD = np.uintp(48)  # keys, enough to cover a wait for main memory
MAX_TERMS = int(_COLUMN_MASK) - 1


class Vocabulary:
    """The terms' spellings, and their kinds: a tokenizer may give words and pairs, say."""

    def __init__(self, spellings: Text, kinds: Array) -> None:
        self.spellings = spellings
        self.kinds = kinds

    @classmethod
    def empty(cls) -> "Vocabulary":
        return cls(Text.of([]), np.empty(0, np.uint8))

    def __len__(self) -> int:
        return len(self.kinds)

    def __getitem__(self, column: int) -> str:
        codes, offsets = self.spellings
        return decode(codes[offsets[column] : offsets[column + 1]])

    def take(self, columns: Array) -> "Vocabulary":
        codes, offsets = self.spellings
        return Vocabulary(
            _gather(codes, offsets[columns], offsets[columns + 1]), self.kinds[columns]
        )

    def count(self, tally: Tally) -> Matrix:
        """The tally's known terms, as a matrix."""
        return matrix_of(*_look_up(self._table, tally), len(self))

    @cached_property
    def _table(self) -> Array:
        return _table_of(keys_of(*self.spellings, self.kinds), len(self))


class GrowingVocabulary:
    """Gives each new term the next column."""

    def __init__(self, known: Vocabulary) -> None:
        self._parts = [known]
        self._keys = [keys_of(*known.spellings, known.kinds)]
        self._size = len(known)
        self._table = np.empty(0, np.uint64)

    def columns(self, tally: Tally, kinds: tuple[Spans, ...]) -> Array:
        """The column of each entry of `tally`, which was made from `kinds`."""
        most = self._size + len(tally.keys)
        if most > MAX_TERMS:
            raise CorpusError(f"the corpus has more than {MAX_TERMS:,} distinct terms; use less")
        if 2 * most >= len(self._table):
            self._table = _table_of(np.concatenate(self._keys), most)
        columns, added = _insert(self._table, tally.keys, self._size)
        self._size += len(added)
        self._keys.append(tally.keys[added])
        self._parts.append(_spelled(tally.places[added], kinds))
        return columns

    def finish(self) -> Vocabulary:
        return _joined(self._parts)


def _spelled(places: Array, kinds: tuple[Spans, ...]) -> Vocabulary:
    firsts = np.cumsum([0, *(len(spans.starts) for spans in kinds)])
    kind_of = np.searchsorted(firsts, places, side="right") - 1
    parts = []
    for kind, spans in enumerate(kinds):
        chosen = places[kind_of == kind] - firsts[kind]
        starts, ends = spans.starts[chosen].astype(np.int64), spans.ends[chosen].astype(np.int64)
        spellings = _gather(spans.codes, starts, ends)
        parts.append(Vocabulary(spellings, np.full(len(chosen), kind, np.uint8)))
    return _joined(parts).take(np.argsort(np.argsort(kind_of, kind="stable")))


def _joined(parts: list[Vocabulary]) -> Vocabulary:
    lengths = np.concatenate([[0], *(np.diff(part.spellings.offsets) for part in parts)])
    codes = np.concatenate([part.spellings.codes for part in parts])
    return Vocabulary(Text(codes, lengths.cumsum()), np.concatenate([p.kinds for p in parts]))


def _gather(codes: Array, starts: Array, ends: Array) -> Text:
    offsets = np.concatenate([[0], (ends - starts).cumsum()])
    return Text(_copy_runs(codes, starts, offsets), offsets)


@kernel
def _copy_runs(codes: Array, starts: Array, offsets: Array) -> Array:
    copied = np.empty(offsets[-1], np.uint32)
    for run in range(len(starts)):
        for step in range(offsets[run + 1] - offsets[run]):
            copied[offsets[run] + step] = codes[starts[run] + step]
    return copied


def _table_of(keys: Array, capacity: int) -> Array:
    table = np.zeros(4 << max(capacity - 1, 1).bit_length() >> 1, np.uint64)
    _insert(table, keys, 0)
    return table


@helper
def _home(table: Array, key: np.uint64) -> np.uint64:
    return (key >> np.uint64(32)) & np.uint64(len(table) - 1)


@helper
def _holds_another(entry: np.uint64, key: np.uint64) -> np.bool:
    return min(entry, entry ^ (key << _COLUMN_BITS)) > _COLUMN_MASK


@helper
def _slot_of(table: Array, key: np.uint64) -> np.uint64:
    slot = _home(table, key)
    while _holds_another(table[slot], key):
        slot = (slot + np.uint64(1)) & np.uint64(len(table) - 1)
    return slot


@kernel
def _insert(table: Array, keys: Array, size: int) -> tuple[Array, Array]:
    """Each key's column, and the positions of the keys that were new."""
    columns = np.empty(len(keys), np.int32)
    added = np.empty(len(keys), np.int64)
    new, last = 0, np.uintp(len(keys) - 1)
    for position in range(np.uintp(len(keys))):
        prefetch(table, _home(table, keys[min(position + _AHEAD, last)]))
        slot = _slot_of(table, keys[position])
        if table[slot] == _EMPTY:
            added[new] = position
            new += 1
            table[slot] = (keys[position] << _COLUMN_BITS) | np.uint64(size + new)
        columns[position] = np.int32(table[slot] & _COLUMN_MASK) - 1
    return columns, added[:new]


@kernel
def _look_up(table: Array, tally: Tally) -> tuple[Array, Array, Array]:
    keys, counts, _, offsets = tally
    values = np.empty(len(keys), np.float32)
    columns = np.empty(len(keys), np.int32)
    rows = np.zeros(len(offsets), np.int32)
    size, last = np.uintp(0), np.uintp(len(keys) - 1)
    for row in range(len(offsets) - 1):
        for at in range(np.uintp(offsets[row]), np.uintp(offsets[row + 1])):
            prefetch(table, _home(table, keys[min(at + _AHEAD, last)]))
            entry = table[_slot_of(table, keys[at])]
            values[size] = counts[at]
            columns[size] = np.int32(entry & _COLUMN_MASK) - 1
            size += np.uintp(entry != _EMPTY)
        rows[row + 1] = size
    return values[:size], columns[:size], rows
