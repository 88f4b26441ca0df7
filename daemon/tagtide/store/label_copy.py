"""Every label, in memory, for a process that lives long and is asked often."""

from itertools import islice

from tagtide.chain.document import Document
from tagtide.redis.server import Server
from tagtide.store.journal import changed_between
from tagtide.store.labels import every_label, labels_of
from tagtide.store.records import TEXTS, Label, decode, values_of
from tagtide.store.standing import read_standing
from tagtide.store.topics import Topics, read_topics
from tagtide.transport.entries import ordinal

_AT_ONCE = 500


class LabelCopy:
    def __init__(self, store: Server) -> None:
        self._store = store
        self.topics = Topics()
        self.labels: dict[int, Label] = {}  # oldest first
        self.ids: dict[int, str] = {}  # these two are filled by `read_texts`
        self.texts: dict[int, str] = {}  # as `normalize` gives them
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
            for held in (self.labels, self.ids, self.texts):
                held.pop(key, None)
        for key in found:
            self.labels.pop(key, None)
        newest = max(map(_age, islice(reversed(self.labels.items()), 1)), default=(0, 0))
        self.labels.update(sorted(found.items(), key=_age))
        if any(_age(each) < newest for each in found.items()):  # an undo brought an old one back
            self.labels = dict(sorted(self.labels.items(), key=_age))

    def read_texts(self) -> None:
        from tagtide.text.spans import normalize  # it loads compiled code

        unread = (key for key in reversed(self.labels) if key not in self.texts)
        while keys := list(islice(unread, min(_AT_ONCE, len(self.labels) - len(self.texts)))):
            found = [decode(it or "{}", Document) for it in values_of(self._store, TEXTS, keys)]
            texts = normalize([f"{d.title} {d.text} {d.html}" for d in found])
            self.ids.update(zip(keys, (each.id for each in found), strict=True))
            self.texts.update(zip(keys, texts, strict=True))


def _age(item: tuple[int, Label]) -> tuple[int, int]:
    return ordinal(item[1].position)
