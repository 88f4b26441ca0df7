"""Looking through the labels."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from tagtide.chain.document import Document
from tagtide.chain.topics import lineage
from tagtide.errors import ConfigError
from tagtide.operations.project import Project
from tagtide.store.labels import HumanLabels, read_labels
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


def all_labels(project: Project) -> HumanLabels:
    project.catch_up()
    return read_labels(project.store)


def find_labels(
    project: Project, topic: str = "", search: str = "", suspect: bool = False
) -> Found:
    """Newest first, or else the likeliest mistakes. A topic takes in its children."""
    held = all_labels(project)
    listed = [Listed(*item) for item in reversed(held.documents.items())]
    if suspect:
        listed = _by_suspicion(project, listed)
    if topic:
        if (number := held.topics.find(topic)) is None:
            raise ConfigError(f"the project has no topic {topic}", "topics")
        path = held.topics.path(number)
        listed = [it for it in listed if any(path in lineage(t) for t in it.document.topics)]
    return Found(_containing(listed, search) if search else listed, len(held.missing))


def _containing(listed: Sequence[Listed], search: str) -> list[Listed]:
    """Whatever the case, width or script. Each word must be there, or else it is the `id`."""
    from tagtide.text.spans import normalize

    words = normalize([search])[0].split() or [search]
    texts = normalize([f"{d.title} {d.text} {d.html}" for d in (it.document for it in listed)])
    return [
        each
        for each, text in zip(listed, texts, strict=True)
        if each.document.id == search or all(word in text for word in words)
    ]


def _by_suspicion(project: Project, listed: Sequence[Listed]) -> list[Listed]:
    from tagtide.learning.suspects import rank_suspects
    from tagtide.retraining.chains import recorded_chain

    chain = recorded_chain(read_standing(project.store).inputs.chain)
    ranked = rank_suspects(chain, [each.document for each in listed]) if listed else []
    return [
        msgspec.structs.replace(listed[row], suggested=suggested, suspicion=suspicion)
        for row, suggested, suspicion in ranked
    ] + [listed[row] for row in sorted(set(range(len(listed))) - {each.row for each in ranked})]
