"""jieba's own dictionary and hidden Markov model, as arrays."""

import math
import re
import runpy
import sys
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tagtide.plugin import Array, cached_tables, known_characters, normalization_key, normalize
from tagtide_plugins.jieba import trie
from tagtide_plugins.jieba.trie import build_trie

# Character classes, as bits.
HAN, LETTER, DIGIT, JOINER, OTHER_SCRIPT = 1, 2, 4, 8, 16
IN_BLOCK = HAN | LETTER | DIGIT | JOINER  # jieba segments runs of these; the rest stand alone
_JOINERS = "+#&._%-"
FIRST_HAN, LAST_HAN = 0x4E00, 0x9FD5
# Where in a word a character stands.
STATES = "BEMS"
BEGIN, END, MIDDLE, SINGLE = range(4)
_IMPOSSIBLE = -3.14e100
_BLOCK = re.compile(f"[{chr(FIRST_HAN)}-{chr(LAST_HAN)}a-zA-Z0-9{re.escape(_JOINERS)}]+")


class Tables(NamedTuple):
    letters: Array  # the dictionary's trie, whose values index `log_shares`
    checks: Array
    nodes: Array
    log_shares: Array  # log(frequency / total); first for no word, last for a frequency of 1
    classes: Array  # by code point
    moves: Array  # log probabilities from each state to each state; the last row is the start
    emissions: Array  # Han characters × states


@lru_cache(maxsize=4)
def jieba_tables(normalized: bool, user_words: tuple[tuple[str, int | None], ...]) -> Tables:
    sources = "".join(Path(source).read_text("utf-8") for source in (__file__, trie.__file__))
    key = f"{sources} {version('jieba')} {normalization_key()} {normalized} {user_words}"
    return Tables(**cached_tables("jieba", key, lambda: _build(normalized, dict(user_words))))


def is_block(word: str) -> bool:
    """Whether jieba can find `word`: it looks only inside runs of Han and ASCII."""
    return _BLOCK.fullmatch(word) is not None


@cache
def _jieba_folder() -> Path:
    # Located, not imported: importing jieba takes longer than all the rest of starting up.
    spec = find_spec("jieba")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("the jieba package is not installed")
    return Path(spec.origin).parent


def _build(normalized: bool, user_words: Mapping[str, int | None]) -> dict[str, Array]:
    lines = (_jieba_folder() / "dict.txt").read_text("utf-8").splitlines()
    entries = [(word, int(count)) for word, count, *_ in map(str.split, lines)]
    frequencies, total = dict(entries), sum(count for _, count in entries)
    if normalized:
        frequencies = _folded(frequencies)
    for word, given in user_words.items():
        frequencies[word] = _just_enough(word, frequencies, total) if given is None else given
        total += frequencies[word]
    counts = sorted(set(frequencies.values()) - {0}, reverse=True)
    values = {count: value for value, count in enumerate(counts, 1)}
    words = {word: values[n] for word, n in frequencies.items() if n and is_block(word)}
    return {
        **build_trie(words)._asdict(),
        "log_shares": np.array([-np.inf, *(math.log(n) - math.log(total) for n in [*counts, 1])]),
        "classes": _classes(),
        **_markov_model(),
    }


def _folded(frequencies: Mapping[str, int]) -> dict[str, int]:
    folded: dict[str, int] = {}
    for word, count in zip(normalize(list(frequencies)), frequencies.values(), strict=True):
        folded[word] = max(count, folded.get(word, 0))
    return folded


def _just_enough(word: str, frequencies: Mapping[str, int], total: int) -> int:
    """The frequency at which `word` beats its likeliest split, as jieba suggests it."""
    likeliest = [1.0] + [0.0] * len(word)
    for end in range(1, len(word) + 1):
        for start in range(end):
            count = frequencies.get(word[start:end]) or int(end - start == 1)
            likeliest[end] = max(likeliest[end], likeliest[start] * (count / total))
    return max(int(likeliest[-1] * total) + 1, frequencies.get(word, 1))


def _classes() -> Array:
    classes, known = np.zeros(sys.maxunicode + 1, np.uint8), known_characters()
    classes[list(map(ord, known))] = list(map(_class_of, known))
    return classes


def _class_of(char: str) -> int:
    if FIRST_HAN <= ord(char) <= LAST_HAN:
        return HAN
    if not char.isalnum():
        return JOINER if char in _JOINERS else 0
    if not char.isascii():
        return OTHER_SCRIPT
    return DIGIT if char.isdigit() else LETTER


def _markov_model() -> dict[str, Array]:
    start, moves, emissions = (
        runpy.run_path(str(_jieba_folder() / "finalseg" / f"prob_{name}.py"))["P"]
        for name in ("start", "trans", "emit")
    )
    rows = [*(moves[state] for state in STATES), start]
    han = map(chr, range(FIRST_HAN, LAST_HAN + 1))
    return {
        "moves": np.array([[row.get(state, _IMPOSSIBLE) for state in STATES] for row in rows]),
        "emissions": np.array([[emissions[s].get(c, _IMPOSSIBLE) for s in STATES] for c in han]),
    }
