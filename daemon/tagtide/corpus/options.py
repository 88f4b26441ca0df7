"""What a user may have to say about a corpus. Whatever is left unsaid is worked out."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tagtide.errors import CorpusError

FORMATS = ("jsonl", "json", "csv", "tsv", "xlsx", "fasttext", "lines", "html")
FIELDS = ("text", "title", "html", "id", "label")


@dataclass(frozen=True)
class ReadOptions:
    """`fields` gives the column that holds a field; `columns` stands in for a missing header."""

    format: str | None = None
    encoding: str | None = None
    fields: Mapping[str, str] = field(default_factory=dict)
    columns: tuple[str, ...] = ()
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise CorpusError(f"no format is called {self.format!r}; use {', '.join(FORMATS)}")
        if unknown := sorted(set(self.fields) - set(FIELDS)):
            raise CorpusError(f"no field is called {unknown[0]!r}; use {', '.join(FIELDS)}")
        try:
            b"\xff".decode(self.encoding or "utf-8", "replace")
        except (LookupError, ValueError):
            raise CorpusError(
                f"no encoding is called {self.encoding!r}; try utf-8, gb18030, big5 or utf-16"
            ) from None
