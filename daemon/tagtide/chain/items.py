"""What a Python caller hands to a model, checked and made into documents."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from tagtide.chain.document import Document
from tagtide.errors import ConfigError

Item: TypeAlias = str | Document | Mapping[str, Any] | None

_CONTENT = ("text", "title", "html")


def check_min_score(min_score: float) -> None:
    if not 0 <= min_score <= 1:
        raise ConfigError(f"min_score is a probability from 0 to 1, not {min_score}")


def as_documents(given: Any) -> list[Document]:
    items: Iterable[object]
    if type(given) is list:
        items = given
    elif isinstance(given, str | Document | bytes | Mapping) or given is None:
        items = [given]
    else:
        # A data frame would iterate over its column names.
        items = given.to_dict("records") if hasattr(given, "columns") else given
    return [Document(item) if type(item) is str else as_document(item) for item in items]


def as_document(item: object) -> Document:
    if isinstance(item, Document):
        if type(item.text) is type(item.title) is type(item.html) is str:
            return item
        return Document(_text(item.text), _text(item.title), _text(item.html), item.id)
    if not isinstance(item, Mapping):
        return Document(_text(item))
    if not any(name in item for name in _CONTENT):
        raise TypeError(f"expected a text, title or html key, and found only {list(item)!r:.80}")
    text, title, html = (_text(item.get(name)) for name in _CONTENT)
    return Document(text, title, html)


def _text(value: object) -> str:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bytes):
        raise TypeError("expected a string, not bytes; decode them first")
    if str(value) in ("None", "nan", "<NA>"):  # a gap in a table's column
        return ""
    raise TypeError(f"expected a string, a dict or a tagtide.Document, not {value!r:.60}")
