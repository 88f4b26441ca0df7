"""One label, however it was typed."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

_INVISIBLE = re.compile("[\x00\u00ad\u200b-\u200f\u2060\ufeff]")
# One empty cell makes pandas write a whole column of numbers as 1.0, 2.0, ...
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
# How databases, pandas and Excel write "nothing here".
_MISSING = {"", "nan", "null", "n/a", "#n/a", "\\n", "<na>", "#ref!", "#value!"}


def _tidy(label: str) -> str:
    label = " ".join(_INVISIBLE.sub("", label).split())
    whole = _WHOLE_NUMBER.fullmatch(label)
    return whole[1] if whole else label


def label_key(label: str) -> str:
    """Equal for labels that differ only in surrounding space, width or case."""
    return _tidy(unicodedata.normalize("NFKC", label)).casefold()


def spellings(labels: Iterable[str]) -> dict[str, str]:
    """Each label's commonest spelling, which is empty where the label stands for none."""
    counts = Counter(labels)
    chosen = dict.fromkeys(_MISSING, "")
    return {
        label: chosen.setdefault(label_key(label), _tidy(label))
        for label in sorted(counts, key=lambda label: (-counts[label], label))
    }
