"""Terms as 64-bit keys. Keys are never stored: a model keeps spellings and hashes them anew."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tagtide.chain.arrays import Array
from tagtide.chain.compiled import helper, kernel
from tagtide.chain.document import Document
from tagtide.chain.terms.text import Spans, Text

_ODD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_SLOTS_PER_TERM = 4  # sparse enough that the first slot tried is nearly always the right one
_FINGERPRINT_BATCH = 1024


class Tally(NamedTuple):
    """The distinct terms of document `d` are entries `offsets[d]:offsets[d + 1]`."""

    keys: Array  # uint64
    counts: Array  # float32
    places: Array  # uint32: a span where the term occurs, numbered through all the kinds
    offsets: Array  # int32


@helper
def _key(kind: int, codes: Array, start: int, end: int) -> np.uint64:
    key = np.uint64(kind + 1) * _ODD
    for position in range(start, end):
        key = (key ^ np.uint64(codes[np.uintp(position)])) * _ODD
        key ^= key >> _HALF
    return key * _ODD


@kernel
def keys_of(codes: Array, offsets: Array, kinds: Array) -> Array:
    keys = np.empty(len(kinds), np.uint64)
    for term in range(len(kinds)):
        keys[term] = _key(kinds[term], codes, offsets[term], offsets[term + 1])
    return keys


def fingerprints(documents: Sequence[Document]) -> Array:
    """A key for each document's normalised content, whatever its id, label or spacing."""
    keys = np.empty(len(documents), np.uint64)
    for first in range(0, len(documents), _FINGERPRINT_BATCH):
        batch = documents[first : first + _FINGERPRINT_BATCH]
        text = Text.of([f"{d.title} {d.text} {d.html}" for d in batch], normalize=True)
        keys[first : first + len(batch)] = keys_of(*text, np.zeros(len(batch), np.uint8))
    return keys


@helper
def _table_bits(terms: int) -> int:
    bits = 4
    while 1 << bits < terms * _SLOTS_PER_TERM:
        bits += 1
    return bits


@helper
def _tally_spans(
    kind: int, spans: Spans, first: int, last: int, weights: Array, place: int,
    table: Array, out: Tally, size: int,
) -> int:  # fmt: skip
    """Add passages `first:last` to `out`, which holds `size` entries. Returns its new size."""
    bits = _table_bits(spans.offsets[last] - spans.offsets[first])
    shift, mask = np.uint64(64 - bits), np.uint64((1 << bits) - 1)
    # The table holds entry numbers, so what earlier documents left in it counts as empty.
    oldest = size
    for passage in range(first, last):
        weight = weights[passage]
        for signed in range(spans.offsets[passage], spans.offsets[passage + 1]):
            span = np.uintp(signed)
            key = _key(kind, spans.codes, spans.starts[span], spans.ends[span])
            slot = key >> shift
            while (table[slot] >= oldest) & (out.keys[table[slot]] != key):
                slot = (slot + np.uint64(1)) & mask
            # No branch on whether the term is new: the processor could not predict it.
            new = table[slot] < oldest
            entry = np.uint32(size if new else table[slot])
            size += new
            table[slot] = entry
            out.keys[entry] = key
            out.counts[entry] += weight
            out.places[entry] = place + signed
    return size


@helper
def _in_bounds(spans: Spans, passages: int) -> bool:
    if len(spans.offsets) != passages + 1 or len(spans.starts) != len(spans.ends):
        return False
    fine = spans.offsets[0] == 0 and spans.offsets[passages] == len(spans.ends)
    for passage in range(passages):
        fine &= spans.offsets[passage] <= spans.offsets[passage + 1]
    for span in range(len(spans.ends)):
        fine &= spans.ends[span] <= len(spans.codes)
    return bool(fine)


@kernel
def tally(kinds: tuple[Spans, ...], weights: Array, documents: Array) -> Tally:
    """Sum each term's passage weights. Document `d` has passages `documents[d]:documents[d+1]`."""
    total, longest = 1, 0  # entry 0 stays unused, since an empty slot points at it
    for spans in kinds:
        if not _in_bounds(spans, len(weights)):
            raise IndexError("the tokenizer's spans do not fit its text")
        total += len(spans.starts)
        for d in range(len(documents) - 1):
            longest = max(longest, spans.offsets[documents[d + 1]] - spans.offsets[documents[d]])
    table = np.zeros(1 << _table_bits(longest), np.uint32)
    offsets = np.zeros(len(documents), np.int32)
    out = Tally(
        np.empty(total, np.uint64), np.zeros(total, np.float32), np.empty(total, np.uint32), offsets
    )
    size = 1
    for d in range(len(documents) - 1):
        place = 0
        for kind in range(len(kinds)):
            first, last = documents[d], documents[d + 1]
            size = _tally_spans(kind, kinds[kind], first, last, weights, place, table, out, size)
            place += len(kinds[kind].starts)
        offsets[d + 1] = size - 1
    return Tally(out.keys[1:size], out.counts[1:size], out.places[1:size], offsets)
