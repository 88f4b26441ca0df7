"""From a feed's bytes to stream entries, each with a key that stays the same between polls."""

import hashlib
import io
import re
from html.parser import HTMLParser
from typing import Any, NamedTuple

import feedparser
from feedparser.encodings import convert_to_utf8

from tagtide_feeds.fetching import Download, FeedError

_UNIVERSAL_ID = re.compile(r"https?://|urn:|tag:")
_LAST_TAG = re.compile(rb"</(rss|feed|rdf:RDF)\s*>")
_KEY_BYTES = 16
_INLINE = {"a", "b", "em", "font", "i", "mark", "small", "span", "strong", "sub", "sup", "u"}


class Item(NamedTuple):
    key: bytes
    fields: dict[str, str]


def items_of(url: str, download: Download) -> list[Item]:
    """The items that have any text, oldest first if the feed lists the newest first."""
    try:
        body = convert_to_utf8({"content-type": download.content_type}, download.body, {})
        # feedparser expands declared entities without limit, so a small feed could fill memory.
        body = body.replace(b"<!ENTITY", b"<!IGNORED")
        # Given as a file: feedparser would take bare bytes for a path to open.
        feed = feedparser.parse(io.BytesIO(body), resolve_relative_uris=False)
    except Exception as error:  # a lenient parser fails in many ways on what is not a feed
        raise FeedError(f"it cannot be parsed: {error!r}") from None
    if not feed.get("version") and not feed.entries:
        raise FeedError("it is not an RSS or Atom feed")
    if feed.bozo and not _LAST_TAG.search(body):
        feed.entries = feed.entries[:-1]  # cut short: the rest of it may come with the next poll
    items = [_item(url, feed.feed.get("link"), entry) for entry in reversed(feed.entries)]
    return [item for item in items if item.fields.keys() & {"title", "text"}]


def _item(url: str, home: str | None, entry: Any) -> Item:
    title = _text(entry.get("title_detail"))
    bodies = [*entry.get("content", []), entry.get("summary_detail")]
    text = max(map(_text, bodies), key=len)
    # Some feeds give every item the site's own address.
    link = entry.get("link", "") if entry.get("link") != home else ""
    name = entry.get("id") or link
    # An id such as 42 is only unique within its feed.
    identity = name if _UNIVERSAL_ID.match(name) else f"{url}\n{name or (title, text)}"
    fields = {"id": link or name, "title": title, "text": text}
    return Item(
        hashlib.sha256(identity.encode(errors="replace")).digest()[:_KEY_BYTES],
        {field: value for field, value in fields.items() if value},
    )


def _text(detail: Any) -> str:
    value: str = detail["value"] if detail else ""
    return (_without_markup(value) if value and "html" in detail["type"] else value).strip()


class _Words(HTMLParser):
    """Every word of an item is wanted, whereas a whole page has menus to drop."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_data(self, data: str) -> None:
        self.parts.append(data)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag not in _INLINE:
            self.parts.append("\n")


def _without_markup(html: str) -> str:
    words = _Words()
    words.feed(html)
    words.close()
    return "\n".join(filter(None, map(str.strip, "".join(words.parts).splitlines())))
