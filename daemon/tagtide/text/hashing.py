"""Terms as 64-bit keys. Stored labels are filed under this hash, so it must never change."""

from typing import NamedTuple

import numpy as np

from tagtide.compiled.arrays import Array
from tagtide.compiled.kernels import helper, kernel
from tagtide.text.spans import Spans

_ODD = np.uint64(0x9E3779B97F4A7C15)
_EMPTY, _ONE, _TWO, _HALF = map(np.uint64, (0, 1, 2, 32))
_u = np.uintp  # an unsigned index skips the test for counting from the end
_FEWEST_BITS = 9
_SLOTS_PER_TERM = 4  # sparse enough that the first slot tried is nearly always the right one


class Tally(NamedTuple):
    """The distinct terms of document `d` are entries `offsets[d]:offsets[d + 1]`."""

    keys: Array  # uint64
    counts: Array  # float32
    places: Array  # uint32: a span where the term occurs, numbered through all the kinds
    offsets: Array  # int32


class _Table(NamedTuple):
    """One document's terms of one kind, by open addressing. It stays in the nearest cache."""

    keys: Array
    counts: Array
    used: Array  # the slots, in order of first use
    places: Array  # and the span that first used each


@helper
def _key(kind: int, codes: Array, start: np.uintp, end: np.uintp) -> np.uint64:
    """Two code points a step, since most terms have no more. Never `_EMPTY`."""
    key = (((end - start) << np.uint64(8)) + np.uint64(kind)) * _ODD
    while start < end:
        second = np.uint64(codes[min(start + _ONE, end - _ONE)])
        key = (key ^ np.uint64(codes[start]) ^ (second << _HALF)) * _ODD
        key ^= key >> _HALF
        start += _TWO
    return (key * _ODD) | _ONE


@kernel
def keys_of(codes: Array, offsets: Array, kinds: Array) -> Array:
    keys = np.empty(len(kinds), np.uint64)
    for term in range(len(kinds)):
        keys[term] = _key(kinds[term], codes, _u(offsets[term]), _u(offsets[term + 1]))
    return keys


@helper
def _table_bits(terms: int) -> int:
    bits = _FEWEST_BITS
    while 1 << bits < terms * _SLOTS_PER_TERM:
        bits += 1
    return bits


@helper
def _count(
    keys: Array, base: int, offsets: Array, weights: Array, first: int, last: int, table: _Table
) -> int:
    """Enter the keys of passages `first:last` in the table. Returns how many are distinct."""
    bits = _table_bits(offsets[last] - offsets[first])
    shift, mask = np.uint64(64 - bits), np.uint64((1 << bits) - 1)
    size = _u(0)
    for passage in range(_u(first), _u(last)):
        weight = weights[passage]
        for place in range(_u(base + offsets[passage]), _u(base + offsets[passage + _ONE])):
            key = keys[place]
            slot = key >> shift
            while min(table.keys[slot], table.keys[slot] ^ key) != _EMPTY:
                slot = (slot + _ONE) & mask
            # No branch on whether the term is new: the processor could not predict it.
            table.places[size], table.used[size] = place, slot
            size += _ONE - (table.keys[slot] & _ONE)
            table.keys[slot] = key
            table.counts[slot] += weight
    return int(np.int64(size))


@helper
def _drain(table: _Table, found: int, out: Tally, size: int) -> None:
    for entry in range(_u(found)):
        slot, at = table.used[entry], _u(size) + entry
        out.keys[at], out.counts[at] = table.keys[slot], table.counts[slot]
        out.places[at] = table.places[entry]
        table.keys[slot], table.counts[slot] = _EMPTY, 0


@helper
def _count_all(
    kinds: tuple[Spans, ...],
    keys: Array,
    weights: Array,
    documents: Array,
    table: _Table,
    out: Tally,
) -> None:
    size = 0
    for d in range(len(documents) - 1):
        base = 0
        for kind in range(len(kinds)):
            offsets = kinds[kind].offsets
            found = _count(keys, base, offsets, weights, documents[d], documents[d + 1], table)
            _drain(table, found, out, size)
            size, base = size + found, base + offsets[-1]
        out.offsets[d + 1] = size


@helper
def _in_bounds(spans: Spans, passages: int) -> bool:
    if len(spans.offsets) != passages + 1 or len(spans.starts) != len(spans.ends):
        return False
    fine = spans.offsets[0] == 0 and spans.offsets[passages] == len(spans.ends)
    for passage in range(passages):
        fine &= spans.offsets[passage] <= spans.offsets[passage + 1]
    for span in range(len(spans.ends)):
        fine &= (spans.starts[span] <= spans.ends[span]) & (spans.ends[span] <= len(spans.codes))
    return bool(fine)


def tally(kinds: tuple[Spans, ...], weights: Array, documents: Array) -> Tally:
    """Sum each term's passage weights. Document `d` has passages `documents[d]:documents[d+1]`."""
    return Tally(*_tally(kinds, weights, documents))


@kernel
def _tally(kinds: tuple[Spans, ...], weights: Array, documents: Array) -> tuple[Array, ...]:
    for d in range(len(documents) - 1):
        if not 0 <= documents[d] <= documents[d + 1] <= len(weights):
            raise IndexError("the reader's offsets do not fit its passages")
    total = longest = 0
    for spans in kinds:
        if not _in_bounds(spans, len(weights)):
            raise IndexError("its spans do not fit its text")
        total += len(spans.starts)
        for d in range(len(documents) - 1):
            longest = max(longest, spans.offsets[documents[d + 1]] - spans.offsets[documents[d]])
    keys, place = np.empty(total, np.uint64), _u(0)
    for kind, (codes, starts, ends, _) in enumerate(kinds):
        for span in range(len(starts)):
            keys[place] = _key(kind, codes, _u(starts[span]), _u(ends[span]))
            place += _ONE
    slots, used = 1 << _table_bits(longest), np.empty(longest + 1, np.uint32)
    table = _Table(np.zeros(slots, np.uint64), np.zeros(slots, np.float32), used, used.copy())
    counts, places = np.empty(total, np.float32), np.empty(total, np.uint32)
    out = Tally(np.empty_like(keys), counts, places, np.zeros(len(documents), np.int32))
    _count_all(kinds, keys, weights, documents, table, out)
    size = out.offsets[-1]
    return out.keys[:size], counts[:size], places[:size], out.offsets
