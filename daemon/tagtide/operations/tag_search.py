"""Looking through the published tags, newest first."""

import time
from typing import Any

import msgspec

from tagtide.chain.document import Document
from tagtide.chain.identity import fingerprints
from tagtide.chain.topics import NONE, lineage
from tagtide.errors import ConfigError
from tagtide.operations.labels import key_of, search_words
from tagtide.operations.project import Project
from tagtide.operations.review import readable
from tagtide.operations.streams import typed
from tagtide.redis.server import Server
from tagtide.store.claims import is_erased
from tagtide.store.inputs import ENTRY_ID
from tagtide.store.topics import read_topics
from tagtide.text.spans import normalize
from tagtide.transport.browsing import input_documents, tags_before
from tagtide.transport.tags import published_tag

_SECONDS = 0.1  # of searching, for one page
_AT_ONCE = 100
_EXCERPT = 160


class Published(msgspec.Struct, frozen=True):
    tag: dict[str, Any]  # its latest revision, if it has one
    key: str = ""  # these three are empty once the input no longer holds the document
    title: str = ""
    excerpt: str = ""


class TagPage(msgspec.Struct, frozen=True):
    items: list[Published]
    next: str | None  # goes on from here. A search that ran out of time may have found nothing yet


def stream_named(project: Project, name: str) -> Server:
    for stream in project.streams:
        if name in ("", stream.keys.input):
            return stream
    raise ConfigError(f"the project has no stream {name}")


def find_tags(
    project: Project,
    stream: Server,
    count: int,
    before: str = "",
    topic: str = "",
    search: str = "",
) -> TagPage:
    """`search` is words of the document, its `id` or its source. `(none)` finds abstentions."""
    layout, topics, words = project.layout, read_topics(project.store), search_words(search)
    names: dict[str, list[str]] = {}  # tags keep the names of their time

    def is_under(tag: dict[str, str]) -> bool:
        given = [each["label"] for each in typed(tag)["labels"]] if "labels" in tag else []
        for name in {*given, tag.get("label") or NONE}:
            if name not in names:
                number = topics.find(name)
                names[name] = lineage(name if number is None else topics.path(number))
            if topic in names[name]:
                return True
        return False

    def matches(tag: dict[str, str], document: Document) -> bool:
        (text,) = normalize([f"{document.title} {document.text} {document.html}"])
        return tag.get("id") == search or all(word in text for word in words)

    if ENTRY_ID.fullmatch(search) and (named := published_tag(stream, search)):
        document = input_documents(stream, layout, [search])[0]
        return TagPage([_published(project, named, document)], None)
    items: list[Published] = []
    deadline, size = time.monotonic() + _SECONDS, _AT_ONCE if topic or search else count
    while page := tags_before(stream, before, size):
        kept = [(entry, tag) for entry, tag in page if not topic or is_under(tag)]
        documents = input_documents(stream, layout, [tag.get("source", "") for _, tag in kept])
        for (entry, tag), document in zip(kept, documents, strict=True):
            if not search or matches(tag, document):
                items.append(_published(project, tag, document))
                if len(items) == count:
                    return TagPage(items, entry)
        before = page[-1][0]
        if time.monotonic() > deadline and len(page) == size:
            return TagPage(items, before)
    return TagPage(items, None)


def _published(project: Project, tag: dict[str, str], document: Document) -> Published:
    key = int(fingerprints([document])[0])
    if not document.source or is_erased(project.store, key):
        return Published(typed(tag))
    title, text = readable(document)
    return Published(typed(tag), key_of(key), title[:_EXCERPT], text[:_EXCERPT])
