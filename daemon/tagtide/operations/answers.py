"""A person's answer on one story, which can be sent twice, and undone."""

from collections.abc import Sequence

import msgspec

from tagtide.chain.document import Document
from tagtide.chain.identity import fingerprints
from tagtide.errors import ConfigError
from tagtide.operations import labelling
from tagtide.operations.labels import key_of
from tagtide.operations.project import Project
from tagtide.store.claims import Receipt, keep_receipt, read_receipt, restore
from tagtide.store.labels import labels_of
from tagtide.store.outbox import relay
from tagtide.store.topics import read_topics
from tagtide.transport.tags import withdraw_correction


class Answered(msgspec.Struct, frozen=True):
    id: str  # by which it is undone
    key: str
    labels: tuple[str, ...]
    before: tuple[str, ...]  # the label that it replaced


def answer(project: Project, name: str, document: Document, topics: Sequence[str]) -> Answered:
    """The topics must exist, so that a slip makes no new one."""
    store, key = project.store, int(fingerprints([document])[0])
    project.catch_up()
    known, numbers = read_topics(store), []
    for topic in topics:
        if (number := known.find(topic)) is None:
            raise ConfigError(f"the project has no topic {topic}", "topics")
        numbers.append(number)
    ours = Receipt(key, tuple(numbers), document.source, labels_of(store, [key]).get(key))
    receipt = keep_receipt(store, name, ours)
    if (receipt.fingerprint, receipt.topics) != (key, ours.topics):
        raise ConfigError(f"another answer has the id {name}; give each its own")
    given = labelling.label(project, document, known.paths(numbers)).topics
    before = known.paths(receipt.before.topics) if receipt.before else ()
    return Answered(name, key_of(key), given, before)


def undo_answer(project: Project, name: str) -> Answered:
    """Back to the label before it, or to none. A tag that it revised goes back too."""
    store = project.store
    with project.storing():
        if not (receipt := read_receipt(store, name)):
            raise ConfigError("that answer was never stored, or is more than a week old")
        if not restore(store, receipt):
            raise ConfigError("someone has labelled this story since, so their label stays")
        relay(store, patient=False)
    topics = read_topics(store)
    undone = topics.paths(receipt.topics)
    now = topics.paths(receipt.before.topics) if receipt.before else ()
    for stream in project.streams if receipt.source else ():
        withdraw_correction(stream, receipt.source, undone, now)
    return Answered(name, key_of(receipt.fingerprint), now, undone)
