"""Topics, and undoing changes."""

from pathlib import Path
from typing import Annotated, TypedDict

from msgspec import Meta

from tagtide.chain.topics import NONE
from tagtide.corpus import ReadOptions, TopicRow, read_topics
from tagtide.corpus.labels import label_key
from tagtide.corpus.writing import write_rows
from tagtide.operations import history, suggestions, topic_list, topics
from tagtide.operations.review import readable
from tagtide.operations.topic_list import TopicInfo
from tagtide.web.access import Power
from tagtide.web.api.files import Table, download
from tagtide.web.api.paging import Paged, page_of
from tagtide.web.desk import Desk
from tagtide.web.routing import Download, Endpoints, Limit, Name, Offset, Phrase

api = Endpoints("/v1")

_EXCERPT = 120

Keywords = Annotated[tuple[Name, ...], Meta(max_length=1000)]
Description = Annotated[str, Meta(max_length=2000)]


class Named(TypedDict):
    name: str


class Declared(TypedDict):
    topics: int
    new: int


class SuggestedTopic(TypedDict):
    size: int
    share: float
    terms: list[str]
    examples: list[str]
    nearest: str


class Suggested(TypedDict):
    groups: list[SuggestedTopic]


class ListedChange(TypedDict):
    id: str
    what: str
    at: float
    labels: int


class Undone(TypedDict):
    labels_left: int


@api("GET", "/topics", Power.REVIEW)
def list_topics(
    desk: Desk, search: Phrase = "", offset: Offset = 0, limit: Limit = 100
) -> Paged[TopicInfo]:
    """The topics, in the order of their tree. Their quality is on held-out labels."""
    listed, wanted = topic_list.list_topics(desk.project), label_key(search)
    return page_of([it for it in listed if wanted in label_key(it.name)], offset, limit)


@api("POST", "/topics")
def add_topic(
    desk: Desk, name: Name, keywords: Keywords = (), description: Description = ""
) -> Declared:
    """Add a topic, or a path such as `财经 > 股票`."""
    new = topics.declare(desk.project, [TopicRow(name, keywords, description)], f"add {name}")
    return {"topics": 1, "new": new}


@api("POST", "/topics/suggest", is_job=True)
def suggest_topics(desk: Desk, count: Annotated[int, Meta(ge=1, le=100)] = 10) -> Suggested:
    """Find groups of stories in the stream that fit no topic."""

    def shown(it: suggestions.Group) -> SuggestedTopic:
        examples = [" ".join(readable(each)).strip()[:_EXCERPT] for each in it.examples]
        return SuggestedTopic(
            size=it.size, share=it.share, terms=it.terms, examples=examples, nearest=it.nearest
        )

    return {"groups": list(map(shown, suggestions.suggest_topics(desk.project, count)))}


@api("POST", "/topics/import", is_job=True)
def import_topics(desk: Desk, file: Path, name: Name, path_separator: Phrase = "") -> Declared:
    """Add or update the topics in a table. The body is the file, and `name` is its name."""
    rows = read_topics(file, ReadOptions(path_separator=path_separator or None))
    return {"topics": len(rows), "new": topics.declare(desk.project, rows, f"import {file.name}")}


@api("GET", "/topics/export")
def export_topics(desk: Desk, format: Table = "xlsx") -> Download:
    """The topics as a table that can be imported."""
    rows = (
        {"name": it.name, "keywords": ";".join([*it.keywords, ""]), "description": it.description}
        for it in topic_list.list_topics(desk.project)
        if it.name != NONE
    )
    return download(f"topics.{format}", lambda path: write_rows(path, rows))


@api("POST", "/topics/describe")
def describe_topic(desk: Desk, name: Name, keywords: Keywords, description: Description) -> Named:
    """Replace a topic's keywords and description."""
    topics.describe(desk.project, TopicRow(name, keywords, description))
    return {"name": name}


@api("POST", "/topics/rename")
def rename_topic(desk: Desk, name: Name, to: Name) -> Named:
    """Rename a topic, or move it with its children."""
    return {"name": topics.rename(desk.project, name, to)}


@api("POST", "/topics/merge")
def merge_topic(desk: Desk, name: Name, into: Name) -> Named:
    """Give a topic's labels, children and keywords to another, or to `(none)`."""
    return {"name": topics.merge(desk.project, name, into)}


@api("POST", "/topics/remove")
def remove_topic(desk: Desk, name: Name) -> Named:
    """Remove a topic and its children. Their labels stop at its parent, if it has one."""
    topics.remove(desk.project, name)
    return {"name": name}


@api("GET", "/changes")
def list_changes(desk: Desk, offset: Offset = 0, limit: Limit = 100) -> Paged[ListedChange]:
    """The imports and the changes of topics that can be undone, newest first."""
    kept = history.changes(desk.project)
    listed = [ListedChange(id=it.id, what=it.what, at=it.at, labels=it.labels) for it in kept]
    return page_of(listed, offset, limit)


@api("POST", "/changes/undo", is_job=True)
def undo_change(desk: Desk, id: Name) -> Undone:
    """Undo the newest change. Labels that people have changed since are left."""
    return {"labels_left": history.undo(desk.project, id)}
