"""What is flowing: the status, published tags and dead letters."""

from pathlib import Path
from typing import Any, TypedDict

from tagtide.corpus import Summary, read_batches
from tagtide.errors import CorpusError
from tagtide.operations import streams
from tagtide.operations.status import status
from tagtide.operations.streams import Letter
from tagtide.operations.tag_search import TagPage, find_tags, stream_named
from tagtide.progress import track
from tagtide.web.api.files import read_options, remarks
from tagtide.web.api.labels import Names
from tagtide.web.desk import Desk
from tagtide.web.routing import Endpoints, EntryId, Limit, Name, Phrase

api = Endpoints("/v1")


class Letters(TypedDict):
    items: list[Letter]
    next: str | None


class Imported(TypedDict):
    documents: int
    remarks: list[str]


class LettersSent(TypedDict):
    sent: int
    empty: int
    unknown: list[str]


@api("GET", "/status")
def get_status(desk: Desk) -> dict[str, Any]:
    """The project at a glance, as `tagtide status --json` gives it."""
    return status(desk.project).flattened()


@api("GET", "/tags")
def list_tags(
    desk: Desk,
    topic: Phrase = "",
    search: Phrase = "",
    stream: Phrase = "",
    before: EntryId = "",
    limit: Limit = 50,
) -> TagPage:
    """A stream's published tags as last revised, newest first.

    `search` is words, an `id` or a source. A page may be short: go on with `next` as `before`.
    """
    return find_tags(desk.project, stream_named(desk.project, stream), limit, before, topic, search)


@api("POST", "/news/import", is_job=True)
def import_news(
    desk: Desk,
    file: Path,
    name: Name,
    title_field: Phrase = "",
    text_field: Phrase = "",
    sheet: Phrase = "",
    encoding: Phrase = "",
    stream: Phrase = "",
) -> Imported:
    """Send a corpus to the input stream. The body is the file, and `name` is its name."""
    options = read_options(title_field, text_field, sheet=sheet, encoding=encoding)
    summary, to = Summary(), stream_named(desk.project, stream)
    sending = streams.send(desk.project, read_batches(file, options, summary), summary, to)
    if not (sent := sum(1 for _ in track(sending, "Sending"))):
        raise CorpusError(". ".join(["no document could be read", *summary.skips()]))
    return {"documents": sent, "remarks": remarks(summary, file)}


@api("GET", "/dead")
def list_dead_letters(
    desk: Desk, stream: Phrase = "", before: EntryId = "", limit: Limit = 50
) -> Letters:
    """A stream's entries that could not be tagged, newest first."""
    of = stream_named(desk.project, stream)
    letters, following = streams.dead_letters_before(desk.project, of, before, limit)
    return {"items": letters, "next": following}


@api("POST", "/dead/replay", is_job=True)
def replay_dead_letters(desk: Desk, sources: Names = ()) -> LettersSent:
    """Send dead letters again: those of these sources, or else all."""
    sent, empty, unknown = streams.replay(desk.project, sources)
    return {"sent": sent, "empty": empty, "unknown": unknown}
