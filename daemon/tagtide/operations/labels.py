"""Looking through the labels."""

import threading
from collections.abc import Sequence
from itertools import filterfalse
from typing import NamedTuple

import msgspec

from tagtide.chain.document import Document
from tagtide.chain.topics import lineage
from tagtide.errors import ConfigError
from tagtide.operations.project import Project
from tagtide.store.label_copy import LabelCopy
from tagtide.store.labels import HumanLabels, read_labels, with_documents
from tagtide.store.standing import read_standing


def key_of(fingerprint: int) -> str:
    return f"{fingerprint:016x}"


class Listed(msgspec.Struct, frozen=True):
    fingerprint: int
    document: Document
    suggested: str = ""  # for a suspect label: what the other labels say that it is
    suspicion: float | None = None

    @property
    def key(self) -> str:
        return key_of(self.fingerprint)

    def record(self) -> dict[str, object]:
        document = self.document
        record: dict[str, object] = {"key": self.key, "id": document.id, "text": document.text}
        record |= msgspec.to_builtins(document) | {
            "labels": document.topics,
            "given": document.given,
        }
        if self.suspicion is not None:
            record |= {"suggested": self.suggested, "suspicion": round(self.suspicion, 4)}
        return record


class Found(NamedTuple):
    labels: list[Listed]
    missing: int  # labels whose documents were deleted from the server


class _Suspicion(NamedTuple):
    position: str  # of the label that was checked
    suggested: str
    suspicion: float


def all_labels(project: Project) -> HumanLabels:
    project.catch_up()
    return read_labels(project.store)


def find_labels(
    project: Project, topic: str = "", search: str = "", suspect: bool = False
) -> Found:
    index = LabelIndex(project)
    if suspect:
        index.check()
    return index.find(topic, search, suspect)[0]


class LabelIndex:
    """Kept from one search to the next, it reads only what has changed."""

    def __init__(self, project: Project) -> None:
        self._project, self._copy, self._lock = project, LabelCopy(project.store), threading.Lock()
        self._suspects: dict[int, _Suspicion] = {}

    @property
    def is_checked(self) -> bool:
        return bool(self._suspects)

    def prepare(self) -> None:
        """Do now what the next search would have to."""
        with self._lock:
            self._copy.refresh()
            self._copy.read_texts()

    def check(self) -> int:
        """Check the labels against each other, which takes as long as a few trainings."""
        from tagtide.learning.suspects import rank_suspects
        from tagtide.retraining.chains import recorded_chain

        held = all_labels(self._project)
        keys = list(reversed(held.documents))
        chain = recorded_chain(read_standing(self._project.store).inputs.chain)
        ranked = rank_suspects(chain, [held.documents[key] for key in keys]) if keys else []
        self._suspects = {
            keys[row]: _Suspicion(held.labels[keys[row]].position, suggested, suspicion)
            for row, suggested, suspicion in ranked
        }
        return len(ranked)

    def find(
        self, topic: str = "", search: str = "", suspect: bool = False, page: slice = slice(None)
    ) -> tuple[Found, int]:
        """A page, and how many match. Newest first, or else the suspects of the last `check`."""
        self._project.catch_up()
        with self._lock:
            self._copy.refresh()
            keys, labels = self._under(topic), self._copy.labels
            keys = self._containing(keys, search) if search else keys
            # A label that has been changed since the check is in doubt no longer.
            doubted = {
                key: each
                for key, each in (self._suspects.items() if suspect else ())
                if key in labels and labels[key].position == each.position
            }
            if doubted:
                matching = set(keys)
                keys = [*filter(matching.__contains__, doubted), *filterfalse(doubted.get, keys)]
            shown = {key: labels[key] for key in keys[page]}
            held = with_documents(self._project.store, self._copy.topics, shown)
        listed = [
            Listed(key, each, *doubted.get(key, ())[1:]) for key, each in held.documents.items()
        ]
        return Found(listed, len(held.missing)), len(keys)

    def _under(self, topic: str) -> list[int]:
        """A topic takes in its children. With none named, all whose topics still exist."""
        topics, labels = self._copy.topics, self._copy.labels
        wanted = {number for number in [0, *topics.records] if topics.path(number)}
        if topic:
            if (found := topics.find(topic)) is None:
                raise ConfigError(f"the project has no topic {topic}", "topics")
            wanted = {it for it in wanted if topics.path(found) in lineage(topics.path(it))}
        elif len(wanted) > len(topics.records):
            return list(reversed(labels))
        return [key for key, it in reversed(labels.items()) if not wanted.isdisjoint(it.topics)]

    def _containing(self, keys: Sequence[int], search: str) -> list[int]:
        """Whatever the case, width or script. Each word must be there, or else it is the `id`."""
        self._copy.read_texts()
        texts = self._copy.texts
        for word in search_words(search):
            texts = {key: text for key, text in texts.items() if word in text}
        found = {*texts, *(key for key, name in self._copy.ids.items() if name == search)}
        return [key for key in keys if key in found]


def search_words(search: str) -> list[str]:
    from tagtide.text.spans import normalize

    return list(dict.fromkeys(normalize([search])[0].split())) or [search]
