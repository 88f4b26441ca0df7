"""The topics in a label, and one name for each, however it was typed."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from itertools import takewhile
from typing import Any

from opencc import OpenCC

from tagtide.chain.topics import NONE, PATH, lineage
from tagtide.corpus.cells import as_text, is_flat

_INVISIBLE = re.compile("[\x00\u00ad\u200b-\u200f\u2060\ufeff]")
# One empty cell makes pandas write a whole column of numbers as 1.0, 2.0, ...
_WHOLE_NUMBER = re.compile(r"^(-?\d+)\.0+$")
# How databases, pandas and Excel write "nothing here".
_MISSING = {"", "nan", "null", "n/a", "#n/a", "\\n", "<na>", "#ref!", "#value!"}
# A list, tuple, set or array of strings, as Python, numpy or R prints it.
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)["]""")
_PRINTED_LIST = re.compile(rf"c?[\[({{]\s*(?:(?:{_QUOTED.pattern})[\s,]*+)++[\])}}]")
_BARE_LIST = re.compile(r"[\[{][^\[\]{}]*[\]}]")  # as Spark and PostgreSQL do
_converter = cache(lambda: OpenCC("hk2s"))


@lru_cache(maxsize=4096)
def tidy(topic: str, path_separator: str | None = None) -> str:
    """Without stray spaces, and with ` > ` between the parts of a path, which ends at `NONE`."""
    topic = topic.replace(path_separator, PATH) if path_separator else topic
    parts = " ".join(_INVISIBLE.sub("", topic).split()).replace(" ＞ ", PATH)
    parts = f" {parts} " if path_separator else parts  # as in /sport/football/
    names = [_WHOLE_NUMBER.sub(r"\1", p.strip()) for p in parts.split(PATH) if p.strip()]
    above = takewhile(lambda name: unicodedata.normalize("NFKC", name).lower() != NONE, names)
    return PATH.join(above) or NONE * bool(names)


@lru_cache(maxsize=4096)
def label_key(label: str) -> str:
    """Equal for names that differ only in space, width, case or Traditional characters."""
    key = tidy(unicodedata.normalize("NFKC", label.encode(errors="replace").decode())).casefold()
    return key if key.isascii() else "".join(map(_simplified, key))


@cache
def _simplified(character: str) -> str:
    """Alone, as text is folded, and twice, since a few results convert again."""
    return str(_converter().convert(_converter().convert(character)))


def is_missing(label: str) -> bool:
    return label_key(label) in _MISSING


def spellings(topics: Iterable[str]) -> dict[str, str]:
    """Each topic's commonest spelling, which is empty where it stands for no label."""
    given = Counter(topics)
    paths = {topic: lineage(tidy(topic)) for topic in given}
    counts: Counter[str] = Counter()
    for topic, count in given.items():
        counts.update(dict.fromkeys(paths[topic], count))
    chosen = dict.fromkeys(_MISSING, "") | {NONE: NONE}
    names = {
        path: chosen.setdefault(label_key(path), path.rpartition(PATH)[2])
        for path in sorted(counts, key=lambda path: (-counts[path], path))
    }
    return {topic: PATH.join(filter(None, map(names.get, paths[topic]))) for topic in given}


def topics_in(label: object, mark: str | None, path_mark: str | None) -> tuple[str, ...] | None:
    """None if `label` is not text. `mark` parts several topics, and `path_mark` a path."""
    label = unprinted(label)
    names = (
        label.split(None if mark == " " else mark)
        if mark and type(label) is str
        else names_in(label)
    )
    topics = (tidy(as_text(name), path_mark) for name in names)
    return tuple(filter(None, topics)) if is_flat(names) else None


def unprinted(cell: object) -> object:
    """The list or object that was printed into a cell, or else the cell."""
    if not isinstance(cell, str) or not (text := cell.strip()).startswith(("[", "{", "(", "c(")):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if _PRINTED_LIST.fullmatch(text):
        return list(map("".join, _QUOTED.findall(text)))
    if numbers := re.fullmatch(r"\[([\d.\s]*)\]", text):
        return [number.rstrip(".") for number in numbers[1].split()]
    return text[1:-1].split(",") if _BARE_LIST.fullmatch(text) else cell


def names_in(label: Any) -> list[Any]:
    """The topics in a label of any shape that labelling tools give it."""
    match label.tolist() if hasattr(label, "tolist") else label:
        case set() | frozenset():
            return sorted(label, key=str)
        case {"choices": inner} | {"label": inner} | {"name": inner}:
            return names_in(inner)
        case {"taxonomy": [*paths]}:
            return [PATH.join(map(str, p)) if isinstance(p, list) else p for p in paths]
        case dict(shares) if all(isinstance(share, int | float) for share in shares.values()):
            return [name for name, share in shares.items() if share >= 0.5]
        case [*parts]:
            return [n for p in parts for n in (names_in(p) if isinstance(p, dict) else [p])]
    return [label]
