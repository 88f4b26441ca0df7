"""From a stream entry's fields to a document."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tagtide.chain.document import EXAMPLE, MAX_DOCUMENT_BYTES, Document, check_size
from tagtide.errors import DocumentError

Fields = Sequence[bytes]  # name, value, name, value, as the server gives them

_MAX_JSON_DEPTH = 100
_LONGEST_FREE_ID = 1024  # bytes; a longer one counts towards the document's size
_JSON = json.JSONDecoder(strict=False)


@dataclass(frozen=True)
class Layout:
    """Where a producer puts each part of a document."""

    text: str = "text"
    title: str = "title"
    html: str = "html"
    id: str = "id"
    json: str = ""  # the field that holds the others, as a JSON object
    encoding: str = "utf-8"
    copied: tuple[str, ...] = ()

    def read(self, fields: Fields, source: str = "") -> tuple[Document, dict[str, str]]:
        """The document, and the fields to copy to its label. Raises DocumentError."""
        found = self._decode(fields)
        if self.json in found:
            found |= self._unpack(found[self.json])
        if not (self.text in found or self.title in found or self.html in found):
            raise DocumentError(self._nothing_to_tag())
        get, kept = found.get, self._kept
        others = tuple((name, found[name]) for name in kept if found.get(name)) if kept else ()
        text, title, html = get(self.text, ""), get(self.title, ""), get(self.html, "")
        document = Document(
            text, title, html, get(self.id, ""), "", (), EXAMPLE, 0.0, source, others
        )
        return document, {n: found[n] for n in self.copied if n in found} if self.copied else {}

    def write(self, document: Document) -> list[bytes]:
        """The fields that `read` turns back into this document. Raises DocumentError."""
        parts = {self.id: document.id, self.title: document.title, self.html: document.html}
        given = dict(document.others) | {name: value for name, value in parts.items() if value}
        if document.text or not (document.title or document.html):
            given[self.text] = document.text
        if self.json:
            given = {self.json: json.dumps(given, ensure_ascii=self.encoding != "utf-8")}
        try:
            return [
                part
                for name, value in given.items()
                for part in (name.encode(self.encoding), self._encode(name, value))
            ]
        except UnicodeEncodeError as error:
            raise DocumentError(
                f"{error.object[error.start]!r} cannot be written in {self.encoding}; "
                "change the `encoding` setting"
            ) from None

    def _encode(self, name: str, value: str) -> bytes:
        # A page's encoding is detected, and the mark overrules a charset that it declares.
        return value.encode("utf-8-sig" if name == self.html else self.encoding)

    @cached_property
    def _kept(self) -> tuple[str, ...]:
        from tagtide.chain.registry import registry  # slow to import, and only reading needs it

        return tuple(dict.fromkeys(registry().fields))

    @cached_property
    def _wanted(self) -> dict[bytes, str]:
        names = (self.text, self.title, self.html, self.id, self.json, *self.copied, *self._kept)
        return {
            name.encode(code): name for name in names if name for code in ("utf-8", self.encoding)
        }

    def _decode(self, fields: Fields) -> dict[str, str]:
        found, size, parts = {}, 0, iter(fields)
        for key in parts:
            name, value = self._wanted.get(key), next(parts)
            if name is None:
                continue
            size += len(value)
            if size > MAX_DOCUMENT_BYTES:
                self._check_size(fields)
                size = -sum(map(len, fields))  # once is enough
            try:
                found[name] = _page(value) if name == self.html else value.decode(self.encoding)
            except UnicodeDecodeError as error:
                raise DocumentError(
                    f"the field `{name}` is not valid {self.encoding} at byte {error.start}; "
                    "send it as that, or name its encoding in the `encoding` setting"
                ) from None
        return found

    def _check_size(self, fields: Fields) -> None:
        named = zip(map(self._wanted.get, fields[::2]), fields[1::2], strict=True)
        check_size(*(v for n, v in named if n and (n != self.id or len(v) > _LONGEST_FREE_ID)))

    def _unpack(self, packed: str) -> dict[str, str]:
        try:
            record = _JSON.decode(packed.removeprefix("\ufeff"))
            too_deep = _depth(record) > _MAX_JSON_DEPTH
        except RecursionError:
            too_deep = True
        except ValueError as error:
            raise DocumentError(f"the field `{self.json}` is not valid JSON ({error})") from None
        if too_deep:
            raise DocumentError(
                f"the field `{self.json}` is nested deeper than the limit of {_MAX_JSON_DEPTH}"
            )
        if not isinstance(record, dict):
            raise DocumentError(f"the field `{self.json}` holds JSON, but not an object")
        values = {name: _follow(record, name) for name in self._wanted.values()}
        return {
            name: self._as_text(name, value) for name, value in values.items() if value is not None
        }

    def _as_text(self, name: str, value: Any) -> str:
        if isinstance(value, str):
            text = value
        elif name in self.copied + self._kept or isinstance(value, int | float):
            text = json.dumps(value, ensure_ascii=False)
        elif isinstance(value, list) and all(isinstance(part, str) for part in value):
            text = "\n".join(value)  # paragraphs
        else:
            raise DocumentError(f"`{name}` in the field `{self.json}` is not text")
        # Text cut in the middle of an emoji leaves half a surrogate pair.
        return text.encode(errors="ignore").decode()

    def _nothing_to_tag(self) -> str:
        where = f"in the entry or its field `{self.json}`" if self.json else "in the entry"
        return (
            f"no text: none of `{self.title}`, `{self.text}` and `{self.html}` is {where}; "
            "name other fields in the settings title_field, text_field, html_field or json_field"
        )


def _page(data: bytes) -> str:
    from tagtide.corpus.decoding import decode_page  # slow to import, and most streams have none

    return decode_page(data)


def _follow(record: Any, path: str) -> Any:
    """The value under `path`, where dots lead into nested objects."""
    if path in record:
        return record[path]
    for step in path.split("."):
        record = record.get(step) if isinstance(record, dict) else None
    return record


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [v for item in level for v in (item.values() if isinstance(item, dict) else item)]
    return depth


def ordinal(entry_id: str) -> tuple[int, int]:
    """Sorts as a stream does, which the ID's text does not."""
    milliseconds, _, count = entry_id.partition("-")
    return int(milliseconds), int(count)


def text_pairs(reply: Sequence[bytes]) -> dict[str, str]:
    texts = [part.decode(errors="replace") for part in reply]
    return dict(zip(texts[::2], texts[1::2], strict=True))
