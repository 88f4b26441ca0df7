"""Finds given words in texts, in one pass however many words there are."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from tagtide.compiled.arrays import Array, Matrix
from tagtide.compiled.kernels import helper, kernel
from tagtide.text.spans import Text, normalize

_PLURAL = ord("s")
_FIRST_UNSPACED = 0x0E00  # from Thai on, most scripts put no space between words
_AT_ONCE = 1000


def count_mentions(texts: Sequence[str], words: Sequence[str]) -> Matrix:
    """Texts × words, after folding both. In Latin script a word counts whole, or with an s."""
    wanted = Text.of(words, normalize=True)
    usable = np.flatnonzero(np.diff(wanted.offsets))
    initials = wanted.codes[wanted.offsets[usable]]
    order = usable[np.argsort(initials, kind="stable")]
    firsts = np.searchsorted(np.sort(initials), np.arange(initials.max(initial=0) + 2))
    rows, columns = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for first in range(0, len(texts), _AT_ONCE):
        text = Text.of(texts[first : first + _AT_ONCE], normalize=True)
        found = _find(text, wanted, order, firsts).reshape(-1, 2)
        rows.append(first + found[:, 0])
        columns.append(found[:, 1])
    places = np.concatenate(rows), np.concatenate(columns)
    return Matrix((np.ones(len(places[0]), np.float32), places), shape=(len(texts), len(words)))


def without_mentions(texts: Sequence[str], words: Iterable[str]) -> list[str]:
    """The texts, folded, with every occurrence of these words struck out."""
    longest_first = sorted(set(normalize(list(words))), key=lambda word: (-len(word), word))
    pattern = re.compile("|".join(map(re.escape, longest_first)))
    return [pattern.sub("", text) for text in normalize(texts)]


@helper
def _is_letter(code: int) -> bool:
    return 0x61 <= code <= 0x7A or 0xC0 <= code < _FIRST_UNSPACED


@kernel
def _find(text: Text, words: Text, order: Array, firsts: Array) -> Array:
    """Pairs of a string and a word. `firsts` says where each initial begins in `order`."""
    codes, found = text.codes, [0][:0]
    for string in range(len(text.offsets) - 1):
        start, end = text.offsets[string], text.offsets[string + 1]
        for at in range(start, end):
            code = codes[at]
            if code + 1 >= len(firsts) or firsts[code] == firsts[code + 1]:
                continue
            if at > start and _is_letter(code) and _is_letter(codes[at - 1]):
                continue
            for place in range(firsts[code], firsts[code + 1]):
                word, after = order[place], at
                letter, last = words.offsets[word], words.offsets[word + 1]
                while letter < last and after < end and codes[after] == words.codes[letter]:
                    letter, after = letter + 1, after + 1
                if letter < last:
                    continue
                if _is_letter(codes[after - 1]):
                    after += after < end and codes[after] == _PLURAL
                    if after < end and _is_letter(codes[after]):
                        continue
                found.append(string)
                found.append(word)
    return np.array(found)
