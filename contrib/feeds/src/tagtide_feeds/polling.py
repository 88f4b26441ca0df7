"""One feed, from poll to poll."""

import sys
from urllib.parse import urlsplit

from tagtide.plugin import ConfigError, DocumentError, InputStream, ServerError
from tagtide_feeds.fetching import FeedError, check_url, download, time_limit
from tagtide_feeds.items import Item, items_of

_RECORD = "feeds:sent:1"  # the 1 is the version of the items' keys


class Feed:
    def __init__(self, url: str, timeout: float, max_bytes: int) -> None:
        try:
            check_url(url)
        except FeedError as error:
            raise ConfigError(f"{url.partition('?')[0]} cannot be a feed: {error}") from None
        self._url, self._timeout, self._max_bytes = url, timeout, max_bytes
        self._name = urlsplit(url)._replace(query="").geturl()  # a query may hold a key
        self._conditions: dict[str, str] = {}
        self._items: list[Item] = []

    def poll(self, stream: InputStream) -> bool:
        """Whether the feed was read and its items sent."""
        try:
            changed = self._read()
            # Even if unchanged: that renews the items' record, and sends any that were refused.
            sent = sum(self._send(stream, item) for item in self._items)
        except FeedError as error:
            _log(f"{self._name}: not read: {error}")
            return False
        except ServerError as error:
            _log(f"{self._name}: not sent: {error}")
            return False
        news = f"{sent} new of {len(self._items)} items" if changed or sent else "unchanged"
        _log(f"{self._name}: {news}")
        return True

    def _read(self) -> bool:
        with time_limit(self._timeout):
            if fetched := download(self._url, self._conditions, self._max_bytes):
                self._items, self._conditions = items_of(self._url, fetched), fetched.conditions
        return bool(fetched)

    def _send(self, stream: InputStream, item: Item) -> int:
        try:
            return stream.send_once(_RECORD, [item])
        except DocumentError as error:
            _log(f"{self._name}: left out {item.document.id or 'an item'}: {error}")
            return 0


def forget(stream: InputStream, seconds: float) -> bool:
    try:
        stream.forget(_RECORD, seconds)
    except ServerError as error:
        _log(f"old items were not forgotten: {error}")
        return False
    return True


def _log(line: str) -> None:
    """With nothing that a terminal would obey."""
    print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line), file=sys.stderr)
