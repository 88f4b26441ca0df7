"""The console's pages. They only show: each change that they offer goes through the API."""

from contextlib import suppress
from typing import Literal

from starlette.responses import FileResponse, RedirectResponse, Response

from tagtide.chain.topics import NONE
from tagtide.errors import ConfigError, ServerError
from tagtide.operations import history, models, precision, streams
from tagtide.operations.review import readable
from tagtide.operations.status import can_train, status
from tagtide.operations.tag_search import find_tags, stream_named
from tagtide.operations.topic_list import confused_pairs, list_topics
from tagtide.web.access import Power
from tagtide.web.api import labels, review, tagging, topics
from tagtide.web.api.models import get_job
from tagtide.web.api.paging import paged
from tagtide.web.desk import Desk
from tagtide.web.rendering import STATIC, Page
from tagtide.web.routing import (
    DOCUMENTS_BYTES,
    UPLOAD_BYTES,
    Endpoints,
    EntryId,
    Key,
    Name,
    Offset,
    Phrase,
)
from tagtide.web.wording import Words

pages = Endpoints()

_ROWS, _TOPIC_ROWS, _LATEST, _KEYWORDS = 30, 100, 8, 5
_JOB_WAIT_SECONDS = 0.7


@pages("GET", "/", Power.ALL, needs_project=False)
def overview(desk: Desk, power: Power) -> Page | Response:
    if power != Power.ALL or not desk.service.is_live:
        reviews = Power.REVIEW in power and desk.service.is_live
        return RedirectResponse("/review" if reviews else "/try", 303)
    project = desk.project
    latest = find_tags(project, project.streams[0], _LATEST).items
    now, listed = status(project), list_topics(project)
    ready = not now.learning.model and can_train(project)
    return Page("overview", status=now, latest=latest, topics=listed, can_train=ready)


@pages("GET", "/review", Power.REVIEW)
def reviewing(desk: Desk, audit: bool = False) -> Page:
    """It opens during an outage too, to show the answers that the browser still holds."""
    with suppress(ServerError), desk.project.store.explained():
        desk.last_topics = [each for each in list_topics(desk.project) if each.name != NONE]
    if desk.last_topics is None:
        raise ServerError("the store cannot be reached")
    return Page("review", topics=desk.last_topics, audit=audit)


@pages("POST", "/review", Power.REVIEW)
def stories(
    desk: Desk,
    reviewer: review.Handle,
    count: review.Count,
    audit: bool,
    holding: review.Held,
    skipping: review.Keys,
) -> Page:
    return Page("stories", **review.deal(desk, reviewer, count, audit, holding, skipping))


@pages("GET", "/topics")
def topic_tree(desk: Desk, search: Phrase = "", offset: Offset = 0) -> Page:
    page = topics.list_topics(desk, search, offset, _TOPIC_ROWS)
    return Page("topics", page=page, rows=_TOPIC_ROWS)


@pages("GET", "/suggestions")
def suggestions(desk: Desk) -> Page:
    """A group is left out once a topic has its keywords."""
    found = desk.jobs.last_result("suggest_topics") or {"groups": []}
    taken = {word for each in list_topics(desk.project) for word in each.keywords}
    groups = [each for each in found["groups"] if not taken.issuperset(each["terms"][:_KEYWORDS])]
    return Page("suggestions", groups=groups, keywords=_KEYWORDS)


@pages("GET", "/topic")
def one_topic(desk: Desk, name: Name) -> Page:
    listed = {each.name: each for each in list_topics(desk.project)}
    if name not in listed:
        raise ConfigError(f"the project has no topic {name}", "topics")
    return Page("topic", it=listed[name], names=list(listed))


@pages("GET", "/tags")
def tags(
    desk: Desk, topic: Phrase = "", search: Phrase = "", stream: Phrase = "", before: EntryId = ""
) -> Page:
    project = desk.project
    page = find_tags(project, stream_named(project, stream), _ROWS, before, topic, search)
    return Page("tags", page=page, names=_topic_names(desk), streams=_stream_names(desk))


@pages("GET", "/labels")
def labelled(
    desk: Desk, topic: Phrase = "", search: Phrase = "", suspect: bool = False, offset: Offset = 0
) -> Page:
    found, total = desk.labels.find(topic, search, suspect, slice(offset, offset + _ROWS))
    shown = [(each, *readable(each.document)) for each in found.labels]
    page, checked = paged(shown, total, offset + _ROWS), desk.labels.is_checked
    return Page("labels", page=page, rows=_ROWS, names=_topic_names(desk), is_checked=checked)


@pages("GET", "/story")
def one_story(desk: Desk, key: Key | None = None, source: EntryId = "") -> Page:
    return Page("story", story=labels.get_story(desk, key, source), names=_topic_names(desk))


@pages("GET", "/quality")
def quality(desk: Desk) -> Page:
    project = desk.project
    confused = confused_pairs(list_topics(project))
    return Page(
        "quality", status=status(project), choices=precision.choices(project), pairs=confused
    )


@pages("GET", "/models")
def stored_models(desk: Desk) -> Page:
    return Page("models", models=models.list_models(desk.project), status=status(desk.project))


@pages("GET", "/try", Power.TAG, needs_project=False)
def trying(desk: Desk) -> Page:
    return Page("try")


@pages("POST", "/try", Power.TAG, needs_project=False, limit=DOCUMENTS_BYTES)
async def tried(desk: Desk, title: str = "", text: str = "") -> Page:
    return Page("tried", **await tagging.explain(desk, title, text))


@pages("GET", "/files")
def files(desk: Desk) -> Page:
    return Page("files", limit=UPLOAD_BYTES, streams=_stream_names(desk))


@pages("GET", "/history")
def changes(desk: Desk) -> Page:
    return Page("history", changes=history.changes(desk.project))


@pages("GET", "/dead")
def dead_letters(desk: Desk, stream: Phrase = "", before: EntryId = "") -> Page:
    project = desk.project
    page = streams.dead_letters_before(project, stream_named(project, stream), before, _ROWS)
    return Page("dead", letters=page[0], next=page[1], streams=_stream_names(desk))


@pages("GET", "/job")
async def job(desk: Desk, words: Words, id: Name) -> Page:
    return Page("job", job=await get_job(desk, words, id, _JOB_WAIT_SECONDS))


@pages("GET", "/static/{name}.js", Power.ALL, needs_project=False)
async def script(desk: Desk, name: Literal["console", "outbox", "requests", "review"]) -> Response:
    return FileResponse(STATIC / f"{name}.js")


def _topic_names(desk: Desk) -> list[str]:
    return [each.name for each in list_topics(desk.project) if each.name != NONE]


def _stream_names(desk: Desk) -> list[str]:
    return [stream.keys.input for stream in desk.project.streams]
