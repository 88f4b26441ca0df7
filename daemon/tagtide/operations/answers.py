"""A person's answer on one story, which can be sent twice, and undone."""

from collections.abc import Sequence

import msgspec

from tagtide.chain.document import Document
from tagtide.chain.identity import fingerprints
from tagtide.errors import ConfigError
from tagtide.operations import labelling
from tagtide.operations.labels import key_of
from tagtide.operations.project import Project
from tagtide.store.claims import AnswerRecord, keep_record, read_record, restore
from tagtide.store.labels import labels_of
from tagtide.store.topics import read_topics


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
    ours = AnswerRecord(key, tuple(numbers), labels_of(store, [key]).get(key))
    record = keep_record(store, name, ours)
    if (record.fingerprint, record.topics) != (key, ours.topics):
        raise ConfigError(f"another answer has the id {name}; give each its own")
    given = labelling.label(project, document, known.paths(numbers)).topics
    before = known.paths(record.before.topics) if record.before else ()
    return Answered(name, key_of(key), given, before)


def undo_answer(project: Project, name: str) -> Answered:
    """Back to the label before it, or to none. A tag that it revised goes back too."""
    store = project.store
    with project.storing():
        if not (record := read_record(store, name)):
            raise ConfigError("that answer was never stored, or is more than a week old")
        with labelling.tags_following(project, [record.fingerprint]):
            if not restore(store, record):
                raise ConfigError("someone has labelled this story since, so their label stays")
    topics = read_topics(store)
    undone = topics.paths(record.topics)
    now = topics.paths(record.before.topics) if record.before else ()
    return Answered(name, key_of(record.fingerprint), now, undone)
