"""Whether a project has enough to train on."""

from collections.abc import Sequence
from contextlib import suppress

from tagtide.chain.document import Document
from tagtide.chain.topics import NONE
from tagtide.errors import ConfigError, DocumentError
from tagtide.learning.candidates import TEACHER
from tagtide.redis.server import Server
from tagtide.runtime.settings import Settings
from tagtide.store.inputs import layout_in_use
from tagtide.store.labels import topic_sizes
from tagtide.store.pool import Bounds, add_to_pool, pool_size
from tagtide.store.topics import read_topics
from tagtide.store.versions import Version
from tagtide.transport.inspection import inspect_stream
from tagtide.transport.streams import scan

# With these, one topic is enough: the stream shows what the rest looks like.
_LONE_TOPIC_EXAMPLES, _LONE_TOPIC_POOL = 10, 200
LEAST_GROWTH = 50  # documents, to be worth a round before its time
_GLANCE, _AT_ONCE = 4000, 500


def obstacle(streams: Sequence[Server]) -> ConfigError | None:
    """Why no model can be trained, if none can."""
    store = streams[0].store
    sizes, listed = topic_sizes(store), read_topics(store).declared_leaves()
    if len(listed.union(sizes)) >= 2:
        return None
    found, needed = (
        "no human labels",
        f"about ten examples of each of two topics, or of one topic and {NONE}",
    )
    for topic in listed.union(sizes):
        found = f"human labels of only one topic, {topic}" if sizes else f"only one topic, {topic}"
        if topic in listed or (topic != NONE and sizes[topic] >= _LONE_TOPIC_EXAMPLES):
            if _unlabeled(streams) >= _LONE_TOPIC_POOL:
                return None
            needed = f"{_LONE_TOPIC_POOL} documents in its stream, or {needed}"
    return ConfigError(
        f"the project {store.keys.input} has {found}, and needs {needed}, or a list of topics",
        "learn",
    )


def is_taught(version: Version) -> bool:
    return version.recipe.startswith(TEACHER)


def is_outgrown(live: Version, streams: Sequence[Server], settings: Settings) -> bool:
    """Whether a teacher taught it from far less news than there is now."""
    known = 2 * live.unlabeled + LEAST_GROWTH
    return is_taught(live) and known <= min(_unlabeled(streams), settings.pool_size)


def _unlabeled(streams: Sequence[Server]) -> int:
    waiting = sum(inspect_stream(stream, stream.keys.input).length for stream in streams)
    return max(waiting, pool_size(streams[0].store))


def fill_pool(streams: Sequence[Server], settings: Settings, glance: bool = False) -> None:
    """From the input, which stays unread: until there is a model, no worker feeds the pool.

    A `glance` takes only enough to show what the stream is made of.
    """
    store, bounds = streams[0].store, Bounds(settings.pool_size, settings.pool_bytes)
    most = min(bounds.documents, _GLANCE) if glance else bounds.documents
    layout = layout_in_use(store, settings.layout)
    for stream in streams:
        documents: list[Document] = []
        size = 0
        for source, fields in scan(stream, stream.keys.input):
            with suppress(DocumentError):
                documents.append(layout.read(fields, source)[0])
                size += sum(map(len, fields))
            if max(len(documents) / most, size / bounds.bytes) * len(streams) >= 1:
                break
        for first in range(0, len(documents), _AT_ONCE):
            add_to_pool(store, documents[first : first + _AT_ONCE], bounds)
