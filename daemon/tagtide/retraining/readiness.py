"""Whether a project has enough to train on."""

from collections.abc import Sequence
from contextlib import suppress

from tagtide.chain.document import Document
from tagtide.chain.topics import NONE
from tagtide.errors import ConfigError, DocumentError
from tagtide.redis.server import Server
from tagtide.runtime.settings import Settings
from tagtide.store.inputs import layout_in_use
from tagtide.store.labels import topic_sizes
from tagtide.store.pool import Bounds, add_to_pool, pool_size
from tagtide.transport.inspection import inspect_stream
from tagtide.transport.streams import scan

# With these, one topic is enough: the stream shows what the rest looks like.
_LONE_TOPIC_EXAMPLES, _LONE_TOPIC_POOL = 10, 200
_AT_ONCE = 500


def obstacle(streams: Sequence[Server]) -> ConfigError | None:
    """Why no model can be trained, if none can."""
    store = streams[0].store
    sizes = topic_sizes(store)
    if len(sizes) >= 2:
        return None
    found = "no human labels"
    for topic, size in sizes.items():
        found = f"human labels of only one topic, {topic}"
        if (
            topic != NONE
            and size >= _LONE_TOPIC_EXAMPLES
            and _unlabeled(streams) >= _LONE_TOPIC_POOL
        ):
            return None
    return ConfigError(
        f"the project {store.keys.input} has {found}, and needs about ten examples of each of "
        f"two topics, or of one topic and {NONE}",
        "learn",
    )


def _unlabeled(streams: Sequence[Server]) -> int:
    waiting = sum(inspect_stream(stream, stream.keys.input).length for stream in streams)
    return max(waiting, pool_size(streams[0].store))


def fill_pool(streams: Sequence[Server], settings: Settings) -> None:
    """From the input, which stays unread: until there is a model, no worker feeds the pool."""
    store, bounds = streams[0].store, Bounds(settings.pool_size, settings.pool_bytes)
    layout = layout_in_use(store, settings.layout)
    for stream in streams:
        documents: list[Document] = []
        size = 0
        for source, fields in scan(stream, stream.keys.input):
            with suppress(DocumentError):
                documents.append(layout.read(fields, source)[0])
                size += sum(map(len, fields))
            if max(len(documents) / bounds.documents, size / bounds.bytes) * len(streams) >= 1:
                break
        for first in range(0, len(documents), _AT_ONCE):
            add_to_pool(store, documents[first : first + _AT_ONCE], bounds)
