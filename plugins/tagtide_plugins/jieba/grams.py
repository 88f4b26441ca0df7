"""Terms that need no dictionary: characters, and pairs of neighbours."""

import numpy as np

from tagtide.plugin import Array, Spans, Text, kernel
from tagtide_plugins.jieba.tables import DIGIT, HAN, LETTER, OTHER_SCRIPT

_SPACE = ord(" ")
_ASCII, _WIDE = LETTER | DIGIT, HAN | OTHER_SCRIPT
_u = np.uintp


@kernel
def characters_and_pairs(text: Text, classes: Array) -> tuple[Spans, Spans]:
    """A pair is two units in a row: characters, or whole runs of ASCII letters and digits.

    Punctuation counts only beside a word, so that a text of nothing else has no term.
    """
    codes, bounds = text
    singles, firsts, lasts = np.empty_like(codes), np.empty_like(codes), np.empty_like(codes)
    single_offsets, pair_offsets = np.zeros_like(bounds), np.zeros_like(bounds)
    single = pair = 0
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
            singles[_u(single)] = start
            single += (found & _ASCII == 0) & ((found | previous_class) & _WIDE != 0)
            firsts[_u(pair)], lasts[_u(pair)] = previous, at
            pair += (previous >= 0) & ((found | previous_class) & (_ASCII | _WIDE) != 0)
            previous, previous_class = start, found
        single_offsets[string + 1], pair_offsets[string + 1] = single, pair
    return (
        Spans(codes, singles[:single], singles[:single] + np.uint32(1), single_offsets),
        Spans(codes, firsts[:pair], lasts[:pair], pair_offsets),
    )
