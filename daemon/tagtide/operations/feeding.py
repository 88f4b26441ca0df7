"""The input stream, as a plugin's command is given it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from tagtide.chain.document import Document
from tagtide.errors import ServerError
from tagtide.redis.keys import Keys
from tagtide.redis.server import Server
from tagtide.runtime.settings import Settings
from tagtide.transport.once import forget_unseen, publish_once
from tagtide.transport.streams import publish


class Feeding:
    """Connects on first use and after any failure, so that a command can outlast an outage."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._layout = settings, settings.layout
        self._server: Server | None = None

    def send(self, documents: Iterable[Document]) -> int:
        entries = map(self._layout.write, documents)
        with self._connected() as server:
            return sum(1 for _ in publish(server, server.keys.input, entries))

    def send_once(self, record: str, documents: Iterable[tuple[bytes, Document]]) -> int:
        entries = ((key, self._layout.write(document)) for key, document in documents)
        with self._connected() as server:
            return publish_once(server, _key(server, record), entries)

    def forget(self, record: str, seconds: float) -> None:
        with self._connected() as server:
            forget_unseen(server, _key(server, record), seconds)

    @contextmanager
    def _connected(self) -> Iterator[Server]:
        self._server = self._server or self._settings.connect()
        try:
            with self._server.explained():
                yield self._server
        except ServerError:
            self._server = None
            raise


def _key(server: Server, record: str) -> str:
    """The stream's own, whichever project's settings the command was given."""
    return Keys(server.keys.input).named(record)
