"""Terms that need no dictionary: characters, and pairs of neighbours."""

import numpy as np

from tagtide.plugin import Array, Spans, Text, kernel
from tagtide_plugins.jieba.tables import DIGIT, HAN, LETTER, OTHER_SCRIPT

_SPACE = ord(" ")
_ASCII, _WIDE = LETTER | DIGIT, HAN | OTHER_SCRIPT
_u = np.uintp


def units_and_pairs(text: Text, classes: Array) -> tuple[Spans, Spans]:
    """A unit is a character, or a whole run of ASCII letters and digits. A pair is two in a row.

    Punctuation counts only beside a word, so that a text of nothing else has no term.
    """
    units, pairs = _find(text, classes)
    return Spans(text.codes, *units), Spans(text.codes, *pairs)


def grams_between(text: Text, classes: Array, words: Spans, kept: Spans) -> list[Spans]:
    """The units and pairs of the stretches between those `words` that were not `kept`."""
    dropped = np.isin(words.starts, kept.starts, assume_unique=True, invert=True)
    starts, ends = words.starts[dropped], words.ends[dropped]
    edges = np.zeros(len(text.codes) + 1, np.int8)
    edges[starts] += 1
    edges[ends] -= 1
    left = np.flatnonzero(edges.cumsum()[:-1] == 0)
    bounds = np.union1d(text.offsets, starts)
    stretches = Text(text.codes[left], np.searchsorted(left, bounds))
    firsts = np.searchsorted(bounds, text.offsets)
    return [
        each._replace(offsets=each.offsets[firsts]) for each in units_and_pairs(stretches, classes)
    ]


@kernel
def _find(text: Text, classes: Array) -> tuple[tuple[Array, ...], tuple[Array, ...]]:
    codes, bounds = text
    units = Spans(codes, np.empty_like(codes), np.empty_like(codes), np.zeros_like(bounds))
    pairs = Spans(codes, np.empty_like(codes), np.empty_like(codes), np.zeros_like(bounds))
    unit = pair = 0
    for string in range(len(bounds) - 1):
        at, end = bounds[string], bounds[string + 1]
        previous, previous_class = -1, np.uint8(0)
        while at < end:
            start, found = at, classes[codes[_u(at)]]
            at += 1
            if found & _ASCII:
                while at < end and classes[codes[_u(at)]] & _ASCII:
                    at += 1
            elif codes[_u(start)] == _SPACE and previous_class & _ASCII:
                continue  # English words pair across the space between them
            units.starts[_u(unit)], units.ends[_u(unit)] = start, at
            unit += (found & _ASCII) | ((found | previous_class) & _WIDE) != 0
            pairs.starts[_u(pair)], pairs.ends[_u(pair)] = previous, at
            pair += (previous >= 0) & ((found | previous_class) & (_ASCII | _WIDE) != 0)
            previous, previous_class = start, found
        units.offsets[string + 1], pairs.offsets[string + 1] = unit, pair
    return (
        (units.starts[:unit], units.ends[:unit], units.offsets),
        (pairs.starts[:pair], pairs.ends[:pair], pairs.offsets),
    )
