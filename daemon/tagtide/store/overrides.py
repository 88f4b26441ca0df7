"""The labels that workers give in place of the model's tag: all but plain examples."""

from tagtide.redis.server import Server
from tagtide.store.records import BEGINNING, OVERRIDES, entries_after
from tagtide.store.standing import read_standing
from tagtide.store.topics import Topics, read_topics


class Overrides:
    """A copy in memory. It follows the server, even to an older state or an empty one."""

    def __init__(self, store: Server) -> None:
        self._store = store
        self.topics = Topics()
        self.by_fingerprint: dict[int, tuple[int, ...]] = {}
        self.has_pages = False
        self._position, self._last_entry, self._topics_digest = BEGINNING, BEGINNING, ""

    def refresh(self) -> None:
        standing = read_standing(self._store)
        if standing.labels != self._position:
            self._catch_up()
            self._position = standing.labels
            standing = read_standing(self._store)  # what was just read may name a newer topic
        if standing.topics != self._topics_digest:
            self.topics, self._topics_digest = read_topics(self._store), standing.topics

    def _catch_up(self) -> None:
        key, last = self._store.keys.named(OVERRIDES), self._last_entry
        same_history = last == BEGINNING or self._store.call("XRANGE", key, last, last)
        if same_history:
            self._read_on()
        # The stream has one entry for each, so a label that was taken back shows in its length.
        if not same_history or self._store.call("XLEN", key) != len(self.by_fingerprint):
            self.by_fingerprint, self.has_pages, self._last_entry = {}, False, BEGINNING
            self._read_on()

    def _read_on(self) -> None:
        for entry, fields in entries_after(self._store, OVERRIDES, self._last_entry):
            key, topics, page = fields[1::2]
            self.by_fingerprint[int(key)] = tuple(map(int, topics.split(b",")))
            self.has_pages |= page == b"1"
            self._last_entry = entry
