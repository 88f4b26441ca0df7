"""Giving labels and taking them back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from tagtide.chain.document import AUDIT, CORRECTION, EXAMPLE, Document
from tagtide.chain.identity import fingerprints
from tagtide.errors import ConfigError, DocumentError, ModelFileError
from tagtide.operations.keys import fingerprints_named
from tagtide.operations.project import Project
from tagtide.redis.server import Server
from tagtide.retraining.measuring import measure
from tagtide.store.feedback import corrected
from tagtide.store.inputs import find_input
from tagtide.store.labelling import Stored, give, store_labels, take_back
from tagtide.store.labels import labels_of, topic_sizes, with_documents
from tagtide.store.ledger import Change, Ledger, edit
from tagtide.store.outbox import owe_revision, relay
from tagtide.store.standing import read_standing
from tagtide.store.topics import read_topics
from tagtide.store.versions import get_version
from tagtide.transport.tags import published_tag, withdraw_correction


class Labelled(NamedTuple):
    topics: tuple[str, ...]  # as the project spells them
    new_topics: list[str]


def learn(project: Project, documents: Sequence[Document], origin: str = "") -> Stored:
    """Store labelled documents, as one change that can be undone."""

    def revise(ledger: Ledger, stored: Sequence[Document]) -> None:
        for document in stored:
            _owe_revision(project, ledger, document)

    # One that came from the stream, as those that are reviewed do, has a tag to put right.
    documents = [
        replace(each, given=CORRECTION) if each.source and each.given == EXAMPLE else each
        for each in documents
    ]
    with project.storing():
        stored = store_labels(
            project.store, documents, Change(what=f"learn {origin}".strip()), revise
        )
        relay(project.store)
    if any(document.given == AUDIT for document in documents):
        measure_live(project)
    return stored


def correct(project: Project, source: str, topics: Sequence[str]) -> Labelled:
    """Label the input entry `source`."""
    found, errors = [], []
    for stream in project.streams:
        try:
            found.append(find_input(stream, project.layout, source))
        except DocumentError as error:
            errors.append(error)
    if not found:
        raise errors[0]
    if len(set(fingerprints(found).tolist())) > 1:
        raise ConfigError(f"several of the project's streams have an entry {source}; name one")
    return label(project, found[0], topics)


def label(project: Project, document: Document, topics: Sequence[str]) -> Labelled:
    """Label a document of the stream. One that was drawn as an audit stays one."""

    def work(ledger: Ledger) -> tuple[str, ...]:
        labelled = corrected(document, list(topics), ledger.topics)
        labelled = replace(labelled, given=AUDIT if document.given == AUDIT else CORRECTION)
        give(ledger, [replace(labelled, given_at=0.0)])
        _owe_revision(project, ledger, labelled)
        return labelled.topics

    with project.storing():
        known = topic_sizes(project.store)
        given = edit(project.store, work)
        relay(project.store)
    return Labelled(given, [topic for topic in given if known and topic not in known])


def unlabel(project: Project, keys: Sequence[str]) -> int:
    """Take labels back, by their keys or their tags' sources. Returns how many."""
    with project.storing():
        wanted = fingerprints_named(project, keys, labelled=True)
        change = Change(what=f"unlabel {' '.join(keys[:3])}{' …' * (len(keys) > 3)}")
        with tags_following(project, wanted):
            taken = take_back(project.store, wanted, change)
    measure_live(project)
    return taken


@contextmanager
def tags_following(project: Project, keys: Sequence[int]) -> Iterator[None]:
    """Around putting labels back as they were: the tags that they revised go back with them."""
    store = project.store
    before, topics = labels_of(store, keys), read_topics(store)
    yield
    now = labels_of(store, keys)
    back = {key: it for key, it in now.items() if it.source and it != before.get(key)}
    for document in with_documents(store, read_topics(store), back).documents.values():
        edit(store, partial(_owe_revision, project, document=document))
    relay(store, patient=False)
    for key, was in before.items():
        if was.source and was != now.get(key) and key not in back:
            for stream in project.streams:
                withdraw_correction(stream, was.source, topics.paths(was.topics))


def measure_live(project: Project) -> None:
    """Bring the live model's accuracy, and so its cut, up to date with the audits."""
    if live := get_version(project.store, read_standing(project.store).live):
        with suppress(ModelFileError):  # the next round replaces it, and says why
            measure(project.store, live)


def _owe_revision(project: Project, ledger: Ledger, document: Document) -> None:
    for stream in project.streams if document.source else ():
        if _came_by(project, stream, document):
            owe_revision(ledger, stream, document)


def _came_by(project: Project, stream: Server, document: Document) -> bool:
    """Entry IDs are times, so another stream or server may have used the same one."""
    try:
        entry = find_input(stream, project.layout, document.source)
    except DocumentError:
        tag = published_tag(stream, document.source)
        certain = bool(document.id) or len(project.streams) == 1
        return certain and tag is not None and tag.get("id", "") == document.id
    return len(set(fingerprints([entry, document]).tolist())) == 1
