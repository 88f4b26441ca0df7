"""Every label, in memory, for a process that lives long and is asked often."""

from tagtide.chain.document import Document
from tagtide.redis.server import Server
from tagtide.store.journal import changed_between
from tagtide.store.labels import every_label, labels_of
from tagtide.store.records import TEXTS, Label, decode, ordinal, values_of
from tagtide.store.standing import read_standing
from tagtide.store.topics import Topics, read_topics

_AT_ONCE = 500


class LabelCopy:
    def __init__(self, store: Server) -> None:
        self._store = store
        self.topics = Topics()
        self.labels: dict[int, Label] = {}
        self.newest_first: list[int] = []
        self._places: dict[int, tuple[int, int]] = {}
        self._texts: dict[int, tuple[str, str]] = {}
        self._position, self._topics_digest = "", ""

    def refresh(self) -> None:
        standing = read_standing(self._store)
        if standing.labels != self._position:
            self._follow(changed_between(self._store, self._position, standing.labels))
            self._position = standing.labels
            standing = read_standing(self._store)  # what was just read may name a newer topic
        if standing.topics != self._topics_digest:
            self.topics, self._topics_digest = read_topics(self._store), standing.topics

    def _follow(self, changed: set[int] | None) -> None:
        found = every_label(self._store) if changed is None else labels_of(self._store, [*changed])
        for key in (self.labels.keys() if changed is None else changed) - found.keys():
            for held in (self.labels, self._places, self._texts):
                held.pop(key, None)
        self.labels |= found
        self._places |= {key: ordinal(label.position) for key, label in found.items()}
        self.newest_first = sorted(self._places, key=self._places.__getitem__, reverse=True)

    def texts(self) -> dict[int, tuple[str, str]]:
        """Each document's `id`, and its content as `normalize` gives it. Read on first use."""
        from tagtide.text.spans import normalize  # it loads compiled code

        unread = (
            list(self.labels.keys() - self._texts) if len(self._texts) < len(self.labels) else []
        )
        for first in range(0, len(unread), _AT_ONCE):
            keys = unread[first : first + _AT_ONCE]
            found = [decode(it or "{}", Document) for it in values_of(self._store, TEXTS, keys)]
            texts = normalize([f"{d.title} {d.text} {d.html}" for d in found])
            self._texts |= {k: (d.id, t) for k, d, t in zip(keys, found, texts, strict=True)}
        return self._texts
