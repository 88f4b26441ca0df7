"""Terms that need no dictionary: Han characters, and pairs of neighbours."""

import numpy as np

from tagtide.plugin import Array, Spans, Text, kernel
from tagtide_plugins.jieba.tables import DIGIT, HAN, LETTER, OTHER_SCRIPT

_SPACE = ord(" ")
_u = np.uintp


@kernel
def characters_and_pairs(text: Text, classes: Array) -> tuple[Spans, Spans]:
    """A pair is two units in a row. A unit is a Han character, or a run of letters and digits."""
    codes, bounds = text
    singles, firsts, lasts = np.empty_like(codes), np.empty_like(codes), np.empty_like(codes)
    single_offsets, pair_offsets = np.zeros_like(bounds), np.zeros_like(bounds)
    single = pair = 0
    for string in range(len(bounds) - 1):
        at, end, previous = bounds[string], bounds[string + 1], -1
        while at < end:
            start, found = at, classes[codes[_u(at)]]
            at += 1
            if found & (LETTER | DIGIT):
                while at < end and classes[codes[_u(at)]] & (LETTER | DIGIT):
                    at += 1
            is_single = found & (HAN | OTHER_SCRIPT) != 0
            is_unit = found & (HAN | OTHER_SCRIPT | LETTER | DIGIT) != 0
            singles[_u(single)] = start
            single += is_single
            firsts[_u(pair)], lasts[_u(pair)] = previous, at
            pair += is_unit & (previous >= 0)
            # A space divides Chinese phrases, but only separates English words.
            if codes[_u(start)] == _SPACE and start > 0 and codes[_u(start - 1)] < 128:
                continue
            previous = start if is_unit else -1
        single_offsets[string + 1], pair_offsets[string + 1] = single, pair
    return (
        Spans(codes, singles[:single], singles[:single] + np.uint32(1), single_offsets),
        Spans(codes, firsts[:pair], lasts[:pair], pair_offsets),
    )
