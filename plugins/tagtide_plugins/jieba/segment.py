"""jieba's algorithm, step for step, on arrays of code points.

Each block of Han and ASCII is cut along its likeliest route through the dictionary. Runs that
the route leaves as single characters go to a hidden Markov model, which finds unlisted words.
Every step writes `lengths[start]`, the length of the word that begins there. Ties fall as
jieba's do, so the order of the floating-point sums matters.
"""

from typing import NamedTuple

import numpy as np

from tagtide.plugin import Array, Spans, Text, helper, kernel
from tagtide_plugins.jieba.tables import (
    BEGIN,
    DIGIT,
    END,
    FIRST_HAN,
    HAN,
    IN_BLOCK,
    LETTER,
    MIDDLE,
    SINGLE,
    Tables,
)
from tagtide_plugins.jieba.trie import BASE, NO_WORD, PARENT, ROOT, VALUE, Trie

_START = 4  # the row of `moves` for a run's first character
_DOT, _PERCENT, _RETURN, _NEWLINE = map(ord, ".%\r\n")
_u = np.uintp  # an unsigned index skips the test for counting from the end


class _Work(NamedTuple):
    """One string, and room to work in: an entry for each of its characters."""

    codes: Array
    lengths: Array
    routes: Array  # the log probability of the best route from here to the block's end
    trail: Array  # characters × states: the state before


@helper
def _child(letters: Array, nodes: Array, node: int, code: int) -> int:
    """The child of `node` by `code`, or ROOT if it has none."""
    child = nodes[_u(node), BASE] + letters[_u(min(code, len(letters) - 1))]
    return int(np.int64(child) if nodes[child, PARENT] == node else ROOT)


@helper
def _is_word(letters: Array, nodes: Array, codes: Array, start: int, end: int) -> bool:
    node = ROOT
    for at in range(start, end):
        node = _child(letters, nodes, node, codes[_u(at)])
        if node == ROOT:
            return False
    return bool(nodes[node, VALUE] != NO_WORD)


@helper
def _best_route(tables: Tables, work: _Work, start: int, end: int) -> None:
    letters, nodes, codes, routes = tables.letters, tables.nodes, work.codes, work.routes
    routes[end] = 0.0
    for first in range(end - 1, start - 1, -1):
        best, length, node = -np.inf, 0, ROOT
        for last in range(first, end):
            node = _child(letters, nodes, node, codes[_u(last)])
            if node == ROOT:
                break
            value = nodes[_u(node), VALUE]
            route = tables.log_shares[value] + routes[_u(last + 1)]
            better = (value != NO_WORD) & (route >= best)
            best = route if better else best
            length = last + 1 - first if better else length
        if length == 0:
            best, length = tables.log_shares[NO_WORD] + routes[_u(first + 1)], 1
        routes[_u(first)], work.lengths[_u(first)] = best, length


@helper
def _likelier(one: float, one_state: int, other: float, other_state: int) -> tuple[float, int]:
    return (other if other >= one else one), (other_state if other >= one else one_state)


@helper
def _viterbi(tables: Tables, work: _Work, start: int, end: int) -> None:
    moves, emit, trail = tables.moves, tables.emissions, work.trail
    char = _u(work.codes[start] - FIRST_HAN)
    b, e = moves[_START, BEGIN] + emit[char, BEGIN], moves[_START, END] + emit[char, END]
    m, s = moves[_START, MIDDLE] + emit[char, MIDDLE], moves[_START, SINGLE] + emit[char, SINGLE]
    for at in range(_u(start + 1), _u(end)):
        char = _u(work.codes[at] - FIRST_HAN)
        next_b, trail[at, BEGIN] = _likelier(
            e + moves[END, BEGIN] + emit[char, BEGIN], END,
            s + moves[SINGLE, BEGIN] + emit[char, BEGIN], SINGLE,
        )  # fmt: skip
        next_e, trail[at, END] = _likelier(
            b + moves[BEGIN, END] + emit[char, END], BEGIN,
            m + moves[MIDDLE, END] + emit[char, END], MIDDLE,
        )  # fmt: skip
        m, trail[at, MIDDLE] = _likelier(
            b + moves[BEGIN, MIDDLE] + emit[char, MIDDLE], BEGIN,
            m + moves[MIDDLE, MIDDLE] + emit[char, MIDDLE], MIDDLE,
        )  # fmt: skip
        s, trail[at, SINGLE] = _likelier(
            e + moves[END, SINGLE] + emit[char, SINGLE], END,
            s + moves[SINGLE, SINGLE] + emit[char, SINGLE], SINGLE,
        )  # fmt: skip
        b, e = next_b, next_e
    _, state = _likelier(e, END, s, SINGLE)
    length = 0
    for position in range(end - 1, start - 1, -1):
        length = 1 if (state == END) | (state == SINGLE) else length + 1
        work.lengths[_u(position)] = length
        state = trail[_u(position), _u(state)]


@helper
def _skip(classes: Array, codes: Array, at: int, end: int, wanted: int) -> int:
    while at < end and classes[codes[_u(at)]] & wanted:
        at += 1
    return at


@helper
def _end_of_ascii(classes: Array, codes: Array, at: int, end: int) -> int:
    """Past `[a-zA-Z0-9]+(\\.\\d+)?%?`, or else past a run of joiners."""
    if not classes[codes[at]] & (LETTER | DIGIT):
        return _skip(classes, codes, at, end, IN_BLOCK & ~(HAN | LETTER | DIGIT))
    at = _skip(classes, codes, at, end, LETTER | DIGIT)
    if at + 1 < end and codes[at] == _DOT and classes[codes[at + 1]] & DIGIT:
        at = _skip(classes, codes, at + 1, end, DIGIT)
    return at + 1 if at < end and codes[at] == _PERCENT else at


@helper
def _regroup(tables: Tables, work: _Work, start: int, end: int) -> None:
    """Find unlisted words in a run that the route left as single characters."""
    if _is_word(tables.letters, tables.nodes, work.codes, start, end):
        return
    while start < end:
        stop = _skip(tables.classes, work.codes, start, end, HAN)
        if stop > start:
            _viterbi(tables, work, start, stop)
        else:
            stop = _end_of_ascii(tables.classes, work.codes, start, end)
            work.lengths[start] = stop - start
        start = stop


@helper
def _cut_block(tables: Tables, work: _Work, start: int, end: int) -> None:
    _best_route(tables, work, start, end)
    singles = 0
    while start <= end:
        length = np.int64(work.lengths[_u(start)]) if start < end else 2
        if (length > 1) & (singles > 1):
            _regroup(tables, work, start - singles, start)
        singles = singles + 1 if length == 1 else 0
        start += length


@helper
def _cut(tables: Tables, work: _Work, start: int, end: int) -> None:
    codes = work.codes
    while start < end:
        stop = _skip(tables.classes, codes, start, end, IN_BLOCK)
        if stop > start:
            _cut_block(tables, work, start, stop)
        else:
            crlf = codes[start] == _RETURN and start + 1 < end and codes[start + 1] == _NEWLINE
            stop = start + 1 + crlf
            work.lengths[start] = stop - start
        start = stop


@helper
def _splits_ascii(classes: Array, codes: Array, at: int) -> bool:
    inside = 0 < at < len(codes) and classes[codes[at - 1]] & (LETTER | DIGIT) != 0
    return bool(inside and classes[codes[at]] & (LETTER | DIGIT) != 0)


@helper
def _next_phrase(classes: Array, phrases: Trie, codes: Array, start: int) -> tuple[int, int]:
    """The first and longest of the user's words that reach across blocks, such as 埃隆·马斯克."""
    if len(phrases.nodes) > 1:
        for first in range(start, len(codes)):
            node, end = ROOT, first
            for last in range(first, len(codes)):
                node = _child(phrases.letters, phrases.nodes, node, codes[last])
                if node == ROOT:
                    break
                if phrases.nodes[node, VALUE] and not _splits_ascii(classes, codes, last + 1):
                    end = last + 1
            if end > first and not _splits_ascii(classes, codes, first):
                return first, end
    return len(codes), len(codes)


@kernel
def segment(text: Text, tables: Tables, phrases: Trie, stop_words: Trie, wanted: int) -> Spans:
    """The words of `text` whose first or last character has a `wanted` class; all, if it is 0."""
    longest = 0
    for string in range(len(text.offsets) - 1):
        longest = max(longest, text.offsets[string + 1] - text.offsets[string])
    lengths, routes = np.empty(longest, np.uint32), np.empty(longest + 1)
    trail = np.zeros((longest, 4), np.uint8)
    starts, ends = np.empty(len(text.codes), np.uint32), np.empty(len(text.codes), np.uint32)
    offsets = np.zeros(len(text.offsets), np.int64)
    classes, size = tables.classes, 0
    for string in range(len(text.offsets) - 1):
        origin = text.offsets[string]
        codes = text.codes[origin : text.offsets[string + 1]]
        work, start = _Work(codes, lengths, routes, trail), 0
        while start < len(codes):
            first, end = _next_phrase(classes, phrases, codes, start)
            _cut(tables, work, start, first)
            if end > first:
                lengths[first] = end - first
            start = end
        start = 0
        while start < len(codes):
            end = start + np.int64(lengths[_u(start)])
            starts[_u(size)], ends[_u(size)] = origin + start, origin + end
            edges = classes[codes[_u(start)]] | classes[codes[_u(end - 1)]]
            keep = (edges & wanted != 0) | (wanted == 0)
            if len(stop_words.nodes) > 1:
                keep &= not _is_word(stop_words.letters, stop_words.nodes, codes, start, end)
            size += keep
            start = end
        offsets[string + 1] = size
    return Spans(text.codes, starts[:size], ends[:size], offsets)
