"""Which column holds which field of a document, and any cell as text."""

import re
from collections.abc import Iterable
from functools import lru_cache

from tagtide.corpus.labels import label_key
from tagtide.corpus.options import ReadOptions
from tagtide.errors import CorpusError

CONTENT = frozenset({"text", "title", "html"})

# "Text *", "# id", "标题（必填）" and "Article_Text" are the names above, dressed up.
_DRESSING = re.compile(r"\((?!continued ).{0,30}\)\W*$|[\W_]")
_LONGEST_NAME = 200


@lru_cache(maxsize=4096)
def _plain(column: str) -> str:
    return _DRESSING.sub("", label_key(column))


def find_columns(columns: Iterable[str], options: ReadOptions) -> dict[str, list[str]]:
    """For each field that is there, the columns that could hold it, best first."""
    columns = [column for column in columns if len(column) <= _LONGEST_NAME]
    named = {label_key(column) for column in options.fields.values()}
    free: dict[str, list[str]] = {}
    for column in columns:
        if not named or label_key(column) not in named:
            free.setdefault(_plain(column), []).append(column)
    found = {}
    for field, names in options.names.items():
        if wanted := options.fields.get(field):
            matches = [column for column in columns if label_key(column) == label_key(wanted)]
        else:
            matches = [column for name in names.split() for column in free.get(name, ())]
        if matches:
            found[field] = sorted(matches, key=lambda column: column != (wanted or field))
    if "label" in found and CONTENT.isdisjoint(found) and "text" not in options.fields:
        others = [each for each in columns if _plain(each) not in ("", "unnamed0", "index")]
        others = [each for each in others if not any(each in keys for keys in found.values())]
        if len(others) == 1 and len(others[0]) <= 30:  # beside a label, it can only be the text
            found["text"] = others
    return found


class NoContent(CorpusError):
    def __init__(self, name: str, columns: list[str]) -> None:
        self.columns = columns
        super().__init__(
            f"{name} has no text, title or html column (found: {listed(columns)}); name one with "
            "--text-field or, if there is no header, name them all, as in --columns label,text"
        )


def require_columns(name: str, columns: list[str], options: ReadOptions) -> None:
    found = find_columns(columns, options)
    for field, wanted in options.fields.items():
        if field not in found:
            raise CorpusError(
                f"{name} has no column {wanted!r} for --{field}-field (found: {listed(columns)})"
            )
    if CONTENT.isdisjoint(found):
        raise NoContent(name, columns)


def listed(names: Iterable[str], most: int = 12) -> str:
    shown = [" ".join(name[:200].split()) for name in names]
    shown = [name if len(name) <= 30 else name[:29] + "…" for name in shown if name]
    return ", ".join(shown[:most]) + ", …" * (len(shown) > most) or "nothing"
