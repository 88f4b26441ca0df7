"""Replaces English words by their Snowball stems."""

import numpy as np

from tagtide.plugin import Spans, Text

_LAST_ASCII_LETTER = ord("z")


def stemmed(words: Spans) -> Spans:
    from Stemmer import Stemmer

    codes, starts, ends, offsets = words
    first = codes[starts]
    english = np.flatnonzero((first >= ord("a")) & (first <= _LAST_ASCII_LETTER))
    (found,) = Spans(codes, starts[english], ends[english], np.array([0, len(english)])).strings()
    stems = Text.of(Stemmer("english").stemWords(found))
    starts, ends = starts.copy(), ends.copy()
    starts[english], ends[english] = len(codes) + stems.offsets[:-1], len(codes) + stems.offsets[1:]
    return Spans(np.concatenate([codes, stems.codes]), starts, ends, offsets)
