"""Tags that have been published, and their revisions."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import msgspec

from tagtide.chain.document import Document
from tagtide.redis.scripts import script
from tagtide.redis.server import Server
from tagtide.transport.entries import ordinal, text_pairs
from tagtide.transport.fields import NAMES, corrected_fields, output_names, topics_key

_FIRST_PAGE, _LARGEST_PAGE = 4, 2048
# A source older than the first tag kept has lost its own, unless that is among the next few.
_LOOKED_AT_FOR_THE_OLDEST = 20_000


class Latest(NamedTuple):
    """What is kept about a source's latest revision. All is empty if it has had none."""

    revision: str = ""
    order: str = ""  # the feedback entry that last revised it
    topics: str = ""  # as `topics_key` gives them

    @classmethod
    def of(cls, kept: bytes | None) -> "Latest":
        return cls(*kept.decode().split(" ", 2)) if kept else cls()


def published_tag(server: Server, source: str) -> dict[str, str] | None:
    """The fields of an input entry's latest revision, or else of its tag, if either is kept."""
    return _published(server, source, _latest(server, source))


def correct_tag(server: Server, document: Document, topics: Sequence[str], order: str = "") -> bool:
    """Publish a person's label as a revision, if the document's published tag says otherwise.

    `order` is the ID of the feedback entry, so that no correction overtakes a later one.
    """
    while True:
        latest = _latest(server, document.source)
        tag = _published(server, document.source, latest)
        if not tag or (order and latest.order and ordinal(order) <= ordinal(latest.order)):
            return False
        outdated = NAMES - {"source", "id", "model"} | output_names()
        fields = {name: value for name, value in tag.items() if name not in outdated}
        fields |= corrected_fields(document, topics, tag)
        if _topics(fields) == _topics(tag):
            return False
        if revise(server, [(latest, fields)], order):
            return True


def withdraw_correction(server: Server, source: str, undone: Sequence[str]) -> None:
    """If the tag was last revised to `undone`, revise it back to the first."""
    latest, corrected = _latest(server, source), corrected_fields(Document(source=source), undone)
    is_last_word = latest.revision and latest.topics == _topics(corrected)
    if is_last_word and (first := _first_tag(server, source)):
        revise(server, [(latest, first)])


def revise(server: Server, tags: Iterable[tuple[Latest, dict[str, str]]], order: str = "") -> int:
    """Publish each, unless its source has been revised since that `Latest`. Returns how many."""
    rows = [
        [
            " ".join(latest) if latest.revision else "",
            f"{order or latest.order} {_topics(fields)}",
            *chain.from_iterable(fields.items()),
        ]
        for latest, fields in tags
    ]
    command = "EVAL", script("revise"), 2, server.keys.revisions, server.keys.revised
    return int(server.call(*command, msgspec.json.encode(rows))) if rows else 0


def _latest(server: Server, source: str) -> Latest:
    return Latest.of(server.call("HGET", server.keys.revised, source))


def _published(server: Server, source: str, latest: Latest) -> dict[str, str] | None:
    if not latest.revision:
        return _first_tag(server, source) if source else None
    found = server.call("XRANGE", server.keys.revisions, latest.revision, latest.revision)
    return text_pairs(found[0][1]) if found else None


def _first_tag(server: Server, source: str) -> dict[str, str] | None:
    """Looks outwards from where it should be: an entry that was reclaimed is tagged late."""
    keys, wanted = server.keys, source.encode()
    near = server.call("EVAL", script("locate"), 2, keys.input, keys.labels, keys.group, source)
    ways = {("XRANGE", "+"): near, ("XREVRANGE", "-"): b"(" + near} if near else {}
    count, seen, is_oldest = _FIRST_PAGE, 0, False
    while ways and not (is_oldest and seen > _LOOKED_AT_FOR_THE_OLDEST):
        for (command, end), start in list(ways.items()):
            page = server.call(command, keys.labels, start, end, "COUNT", count)
            for _, fields in page:
                if fields[1] == wanted:
                    return text_pairs(fields)
            is_oldest |= not page and not seen
            if len(page) < count:
                del ways[command, end]
            else:
                ways[command, end] = b"(" + page[-1][0]
        seen, count = seen + count, min(4 * count, _LARGEST_PAGE)
    return None


def _topics(fields: dict[str, str]) -> str:
    return topics_key(fields.get("label", ""), fields.get("labels", ""))
