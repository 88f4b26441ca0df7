"""One table that folds width, case, accents and Traditional characters, a code point at a time.

Models and stored labels depend on it, so it is the same under every Python, and OpenCC is pinned.
"""

import sys
import unicodedata
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np

from tagtide.compiled.arrays import Array
from tagtide.compiled.kernels import cached_tables

DROPPED = 0
SPACE = ord(" ")
# An entry from here up is a row of `expansions`: a ligature, or a unit such as ㎏.
EXPANDED = sys.maxunicode + 1
LONGEST_EXPANSION = 3

_ASSIGNED = "unicode-14.txt"
_INVISIBLE_CATEGORIES = {"Cc", "Cf", "Cs", "Co"}
_ACCENTS = range(0x300, 0x370)
_DROPPED_RANGES = (_ACCENTS, range(0xFE00, 0xFE10), range(0xFFFC, 0x10000), range(0xE0100, 0xE01F0))
_LATIN_RANGES = (range(0xC0, 0x250), range(0x1E00, 0x1F00))
_HAN_RANGES = (range(0x3400, 0xA000), range(0x20000, 0x32400))
# Text copied from a PDF has these radicals for the characters that they look like.
_RADICALS = "⺠⻁⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰"
_CHARACTERS = "民虎西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙"
_LOOK_ALIKES = str.maketrans(f"‘’“”{_RADICALS}", f"''\"\"{_CHARACTERS}")


@cache
def folding_tables() -> tuple[Array, Array]:
    """What each code point becomes, and the expansions."""
    tables = cached_tables("folding", normalization_key(), _build)
    return tables["folded"], tables["expansions"]


@cache
def normalization_key() -> str:
    """All that `normalize` depends on, for the key of a table that is built with it."""
    names = ("folding.py", "spans.py", "debris.py", _ASSIGNED)
    sources = (Path(__file__).with_name(name).read_text("utf-8") for name in names)
    return version("opencc") + "".join(sources)


def known_characters() -> list[str]:
    """Those of Unicode 14, which every supported Python knows. Later ones are left as they are."""
    runs = (run.split("-") for run in Path(__file__).with_name(_ASSIGNED).read_text().split())
    return [chr(code) for first, last in runs for code in range(int(first, 16), int(last, 16) + 1)]


def _build() -> dict[str, Array]:
    simplified = _simplified()
    folded = np.arange(EXPANDED, dtype=np.uint32)
    expansions: list[list[int]] = []
    for code in map(ord, known_characters()):
        codes = [simplified.get(ord(char), ord(char)) for char in _fold(chr(code))]
        if len(codes) <= 1:
            folded[code] = codes[0] if codes else DROPPED
        elif len(codes) <= LONGEST_EXPANSION and SPACE not in codes:
            folded[code] = EXPANDED + len(expansions)
            expansions.append(codes + [DROPPED] * (LONGEST_EXPANSION - len(codes)))
    return {"folded": folded, "expansions": np.array(expansions, np.uint32)}


def _fold(char: str) -> str:
    if char.isspace():
        return " "
    if unicodedata.category(char) in _INVISIBLE_CATEGORIES or _within(char, _DROPPED_RANGES):
        return ""
    form = unicodedata.normalize("NFKC", char).casefold()
    if form and _within(form[0], _LATIN_RANGES):
        form = unicodedata.normalize("NFKD", form)
    return "".join(part for part in form if ord(part) not in _ACCENTS).translate(_LOOK_ALIKES)


def _within(char: str, ranges: tuple[range, ...]) -> bool:
    return any(ord(char) in codes for codes in ranges)


def _simplified() -> dict[int, int]:
    import opencc

    # hk2s is t2s plus Hong Kong's variants. Twice, since a few results convert again.
    converter = opencc.OpenCC("hk2s")
    han = [code for codes in _HAN_RANGES for code in codes]
    converted = converter.convert(converter.convert("\n".join(map(chr, han)))).split("\n")
    return {code: ord(char) for code, char in zip(han, converted, strict=True) if len(char) == 1}
