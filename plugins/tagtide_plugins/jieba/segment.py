"""jieba's algorithm, step for step, on arrays of code points.

Each block of Han and ASCII is cut along its likeliest route through the dictionary. Runs that
the route leaves as single characters go to a hidden Markov model, which finds unlisted words.
Every step writes `lengths[start]`, the length of the word that begins there. Ties fall as
jieba's do, so the order of the floating-point sums matters.
"""

from typing import NamedTuple

import numpy as np

from tagtide.plugin import Array, Spans, Text, helper, kernel, prefetch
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
from tagtide_plugins.jieba.trie import BASE, DEAD, NO_WORD, ROOT, VALUE, Trie

_LOOKAHEAD = 4  # few words are longer
_EXPECTED = 64  # characters of the next string to prepare for
_START = 4  # the row of `moves` for a run's first character
_DOT, _PERCENT, _RETURN, _NEWLINE = map(ord, ".%\r\n")
_u = np.uintp  # an unsigned index skips the test for counting from the end


class _Work(NamedTuple):
    """One string, and room to work in: an entry for each of its characters."""

    codes: Array
    letters: Array  # the dictionary's numbers for them; 0 past the end
    reached: Array  # the trie's node after `_LOOKAHEAD` steps from here
    values: Array  # characters × steps: the value of the word that each step completes
    lengths: Array
    routes: Array  # the log probability of the best route from here to the block's end
    trail: Array  # characters × states: the state before


@helper
def _letter(letters: Array, code: int) -> np.uintp:
    return _u(letters[min(_u(code), _u(len(letters) - 1))])


@helper
def _child(trie: Trie | Tables, node: np.uintp, letter: np.uintp) -> np.uintp:
    child = _u(trie.nodes[node, BASE] + letter)
    return child if trie.checks[child] == letter else _u(DEAD)


@helper
def _expect_child(tables: Tables, node: np.uintp, letter: np.uintp) -> None:
    child = tables.nodes[node, BASE] + letter
    prefetch(tables.checks, child)
    prefetch(tables.nodes, child)


@helper
def _is_word(trie: Trie | Tables, codes: Array, start: int, end: int) -> bool:
    node = _u(ROOT)
    for at in range(_u(start), _u(end)):
        node = _child(trie, node, _letter(trie.letters, codes[at]))
        if node == DEAD:
            return False
    return bool(trie.nodes[node, VALUE] != NO_WORD)


@helper
def _expect_string(tables: Tables, codes: Array, start: int, end: int) -> None:
    """Ask for what cutting these characters will read first: their pairs, and their emissions."""
    node = _u(DEAD)
    for at in range(_u(start), _u(end)):
        letter = _letter(tables.letters, codes[at])
        _expect_child(tables, node, letter)
        prefetch(tables.emissions, max(codes[at] - FIRST_HAN, 0))
        node = _u(tables.nodes[ROOT, BASE] + letter)


@helper
def _walk_ahead(tables: Tables, work: _Work, start: int, end: int) -> None:
    """Take the first steps through the trie from every character.

    A level at a time, so that the processor waits for many parts of the trie at once.
    """
    letters, reached, values = work.letters, work.reached, work.values
    for at in range(_u(start), _u(end)):
        letters[at], reached[at] = _letter(tables.letters, work.codes[at]), ROOT
        work.lengths[at] = tables.classes[work.codes[at]] & IN_BLOCK != 0
    for beyond in range(end, end + _LOOKAHEAD + 1):
        letters[beyond] = 0
    for level in range(_u(_LOOKAHEAD)):
        for at in range(_u(start), _u(end)):
            node = _child(tables, _u(reached[at]), letters[at + level])
            reached[at], values[at, level] = node, tables.nodes[node, VALUE]
            _expect_child(tables, node, letters[at + level + _u(1)])


@helper
def _best_routes(tables: Tables, work: _Work, start: int, end: int) -> None:
    shares, values, routes = tables.log_shares, work.values, work.routes
    # Outside a block the route starts afresh, and the length stays 0.
    routes[end] = after_one = after_two = after_three = 0.0
    for first in range(end - 1, start - 1, -1):
        at = _u(first)
        by_one = shares[values[at, 0]] + after_one
        by_two = shares[values[at, 1]] + after_two
        by_three = shares[values[at, 2]] + after_three
        best = max(by_one, max(by_two, by_three))
        length = max(1 + (by_two == best), 3 * (by_three == best))
        node, last = _u(work.reached[at]), first + _LOOKAHEAD
        while node != DEAD:
            route = shares[tables.nodes[node, VALUE]] + routes[_u(last)]
            if route >= best:
                best, length = route, last - first
            node, last = _child(tables, node, work.letters[_u(last)]), last + 1
        if (best == -np.inf) & (work.lengths[at] != 0):
            best, length = shares[-1] + after_one, 1  # a character that begins no word
        best = best if work.lengths[at] else 0.0
        routes[at], work.lengths[at] = best, length * work.lengths[at]
        after_one, after_two, after_three = best, after_one, after_two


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
    if _is_word(tables, work.codes, start, end):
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
def _cut(tables: Tables, work: _Work, start: int, end: int) -> None:
    _walk_ahead(tables, work, start, end)
    _best_routes(tables, work, start, end)
    codes, singles = work.codes, 0
    while start < end:
        length = int(np.int64(work.lengths[_u(start)]))  # 0 outside a block
        if (length != 1) & (singles > 1):
            _regroup(tables, work, start - singles, start)
        singles = (singles + 1) * (length == 1)
        if codes[_u(start)] == _RETURN and start + 1 < end and codes[start + 1] == _NEWLINE:
            length = 2
        work.lengths[_u(start)] = max(length, 1)
        start += max(length, 1)
    if singles > 1:
        _regroup(tables, work, end - singles, end)


@helper
def _splits_ascii(classes: Array, codes: Array, at: int) -> bool:
    inside = 0 < at < len(codes) and classes[codes[at - 1]] & (LETTER | DIGIT) != 0
    return bool(inside and classes[codes[at]] & (LETTER | DIGIT) != 0)


@helper
def _next_phrase(classes: Array, phrases: Trie, codes: Array, start: int) -> tuple[int, int]:
    """The first and longest of the user's words that jieba cannot find, such as 埃隆·马斯克."""
    if len(phrases.nodes) > ROOT + 1:
        for first in range(start, len(codes)):
            node, end = _u(ROOT), first
            for last in range(first, len(codes)):
                node = _child(phrases, node, _letter(phrases.letters, codes[last]))
                if node == DEAD:
                    break
                if phrases.nodes[node, VALUE] and not _splits_ascii(classes, codes, last + 1):
                    end = last + 1
            if end > first and not _splits_ascii(classes, codes, first):
                return first, end
    return len(codes), len(codes)


@helper
def _cut_around_phrases(tables: Tables, phrases: Trie, work: _Work) -> None:
    start = 0
    while start < len(work.codes):
        first, end = _next_phrase(tables.classes, phrases, work.codes, start)
        _cut(tables, work, start, first)
        if end > first:
            work.lengths[first] = end - first
        start = end


@helper
def _collect(classes: Array, work: _Work, origin: int, wanted: int, out: Spans, size: int) -> int:
    codes, start, keep_all = work.codes, 0, wanted == 0
    while start < len(codes):
        end = start + int(np.int64(work.lengths[_u(start)]))
        out.starts[_u(size)], out.ends[_u(size)] = origin + start, origin + end
        size += keep_all | ((classes[codes[_u(start)]] | classes[codes[_u(end - 1)]]) & wanted != 0)
        start = end
    return size


@kernel
def segment(text: Text, tables: Tables, phrases: Trie, wanted: int, lead: int) -> tuple[Array, ...]:
    """The starts, ends and offsets of the words in the first `lead` characters of each string.

    A word is kept if its first or last character has a `wanted` class, or if `wanted` is 0.
    """
    codes, bounds = text
    longest = 0
    for string in range(len(bounds) - 1):
        longest = max(longest, min(bounds[string + 1] - bounds[string], lead))
    letters, routes = np.empty(longest + _LOOKAHEAD + 1, np.uint16), np.empty(longest + 1)
    reached, lengths = np.empty(longest, np.uint32), np.empty(longest, np.uint32)
    values, trail = np.empty((longest, _LOOKAHEAD), np.uint32), np.zeros((longest, 4), np.uint8)
    out = Spans(codes, np.empty_like(codes), np.empty_like(codes), np.zeros_like(bounds))
    size = 0
    for string in range(len(bounds) - 1):
        start, end = bounds[string], bounds[string + 1]
        own = codes[start : min(end, start + lead)]
        _expect_string(tables, codes, end, min(end + min(len(own), _EXPECTED), len(codes)))
        work = _Work(own, letters, reached, values, lengths, routes, trail)
        _cut_around_phrases(tables, phrases, work)
        size = _collect(tables.classes, work, start, wanted, out, size)
        out.offsets[string + 1] = size
    return out.starts[:size], out.ends[:size], out.offsets


@helper
def _listed_run(words: Spans, listed: Trie, first: int, last: int) -> int:
    """The most terms, from `first` and before `last`, that together spell a listed word."""
    node, at, run = _u(ROOT), _u(words.starts[_u(first)]), 0
    for word in range(first, last):
        while at < words.ends[_u(word)]:
            node, at = _child(listed, node, _letter(listed.letters, words.codes[at])), at + _u(1)
            if node == DEAD:
                return run
        if listed.nodes[node, VALUE] != NO_WORD:
            run = word + 1 - first
    return run


@kernel
def without(words: Spans, unwanted: Trie, longest_run: int) -> tuple[Array, ...]:
    """An unwanted word may have been cut into as many as `longest_run` terms."""
    codes, starts, ends, bounds = words
    out = Spans(codes, np.empty_like(starts), np.empty_like(ends), np.zeros_like(bounds))
    size = 0
    for string in range(len(bounds) - 1):
        word, last = bounds[string], bounds[string + 1]
        while word < last:
            out.starts[_u(size)], out.ends[_u(size)] = starts[_u(word)], ends[_u(word)]
            run = _listed_run(words, unwanted, word, min(last, word + longest_run))
            size, word = size + (run == 0), word + max(run, 1)
        out.offsets[string + 1] = size
    return out.starts[:size], out.ends[:size], out.offsets
