"""From a feed's bytes to documents, each with a key that stays the same between polls."""

import codecs
import hashlib
import io
import re
from contextlib import suppress
from html.parser import HTMLParser
from typing import Any, NamedTuple
from urllib.parse import urljoin

import feedparser

from tagtide.plugin import Document, decode_page
from tagtide_feeds.fetching import Download, FeedError

_UNIVERSAL_ID = re.compile(r"https?://|urn:|tag:")
_LAST_TAG = re.compile(rb"</(rss|feed|rdf:RDF)\s*>")
_CHARSET = re.compile(r"""(?:charset|encoding)=["']?([\w-]+)""")
_UTF_8 = {"content-type": "application/xml; charset=utf-8"}
_KEY_BYTES = 16
_INLINE = {"a", "b", "em", "font", "i", "mark", "small", "span", "strong", "sub", "sup", "u"}


class Item(NamedTuple):
    key: bytes
    document: Document


def items_of(url: str, download: Download) -> list[Item]:
    """The items that have any text, oldest first if the feed lists the newest first."""
    # feedparser expands declared entities without limit, so a small feed could fill memory.
    body = _decoded(download).replace("<!ENTITY", "<!IGNORED").encode(errors="ignore")
    try:
        # Given as a file: feedparser would take bare bytes for a path to open.
        feed = feedparser.parse(
            io.BytesIO(body), response_headers=_UTF_8, resolve_relative_uris=False
        )
    except Exception as error:  # a lenient parser fails in many ways on what is not a feed
        raise FeedError(f"it cannot be parsed: {error!r}") from None
    if not feed.get("version") and not feed.entries:
        raise FeedError("it is not an RSS or Atom feed")
    if feed.bozo and not _LAST_TAG.search(body):
        feed.entries = feed.entries[:-1]  # cut short: the rest of it may come with the next poll
    home, base = feed.feed.get("link"), download.address.partition("?")[0]
    items = [_item(url, home, base, entry) for entry in reversed(feed.entries)]
    return [item for item in items if item.document.title or item.document.text]


def _decoded(download: Download) -> str:
    """The bytes know best. But any pass for a one-byte encoding, so then the feed is asked."""
    text = decode_page(download.body)
    if len(text) == len(download.body):
        for name in _CHARSET.findall(f"{download.content_type} {text[:100]}"):
            with suppress(LookupError, ValueError):
                if codecs.lookup(name).name != "iso8859-1":  # what servers say when unsure
                    return download.body.decode(name)
    return text


def _item(url: str, home: str | None, base: str, entry: Any) -> Item:
    title = _text(entry.get("title_detail"))
    bodies = [*entry.get("content", []), entry.get("summary_detail")]
    text = max(map(_text, bodies), key=len)
    # Some feeds give every item the site's own address.
    link = entry.get("link", "") if entry.get("link") != home else ""
    name = entry.get("id") or link
    # An id such as 42 is only unique within its feed.
    identity = name if _UNIVERSAL_ID.match(name) else f"{url}\n{name or (title, text)}"
    key = hashlib.sha256(identity.encode(errors="replace")).digest()[:_KEY_BYTES]
    # feedparser also offers a guid as the link, be it only a number.
    if link and (link != entry.get("id") or link.startswith("/")):
        with suppress(ValueError):
            link = urljoin(base, link)
    return Item(key, Document(text, title, id=link or name))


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
