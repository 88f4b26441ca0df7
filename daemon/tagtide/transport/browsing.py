"""Reading streams backwards, a page at a time, for people to look through."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from tagtide.chain.document import Document
from tagtide.errors import DocumentError
from tagtide.redis.server import Server
from tagtide.transport.delivery import StreamEntry
from tagtide.transport.entries import Layout
from tagtide.transport.tags import published_tag


def entries_before(server: Server, key: str, before: str, count: int) -> list[StreamEntry]:
    """Newest first. An empty `before` is the end."""
    found = server.call("XREVRANGE", key, f"({before}" if before else "+", "-", "COUNT", count)
    return [StreamEntry(entry.decode(), fields) for entry, fields in found]


def tags_before(server: Server, before: str, count: int) -> list[tuple[str, dict[str, str]]]:
    """Each tag's own ID, and its fields as they were last revised."""
    tags = []
    for entry, fields in entries_before(server, server.keys.labels, before, count):
        parts = [part.decode(errors="replace") for part in fields]
        tags.append((entry, dict(zip(parts[::2], parts[1::2], strict=True))))
    sources = [tag.get("source", "") for _, tag in tags]
    revised = server.call("HMGET", server.keys.revised, *sources) if sources else []
    return [
        (entry, (is_revised and published_tag(server, tag["source"])) or tag)
        for (entry, tag), is_revised in zip(tags, revised, strict=True)
    ]


def input_documents(server: Server, layout: Layout, sources: Sequence[str]) -> list[Document]:
    """An empty one for each that is gone."""
    pipeline: Any = server.client.pipeline(transaction=False)
    for source in sources:
        pipeline.execute_command("XRANGE", server.keys.input, source, source)
    documents = [Document()] * len(sources)
    for row, reply in enumerate(pipeline.execute(raise_on_error=False)):
        for _, named in reply if isinstance(reply, list) else ():
            with suppress(DocumentError):
                fields = [part for pair in named.items() for part in pair]
                documents[row] = layout.read(fields, sources[row])[0]
    return documents
