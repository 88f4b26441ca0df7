"""People's labels, and erasing documents."""

from pathlib import Path
from typing import Annotated, Any, TypedDict

import msgspec

from tagtide.chain.document import check_size
from tagtide.corpus import Summary, read_labelled
from tagtide.corpus.writing import write_corpus
from tagtide.errors import ConfigError
from tagtide.operations import forgetting, labelling, labels
from tagtide.operations.forgetting import Forgotten
from tagtide.operations.stories import Story, find_document, tell
from tagtide.web.api.files import Table, download, read_options, remarks
from tagtide.web.api.paging import Paged, paged
from tagtide.web.api.review import Topics
from tagtide.web.api.tagging import AT_MOST, Sent
from tagtide.web.desk import Desk
from tagtide.web.routing import (
    DOCUMENTS_BYTES,
    Download,
    Endpoints,
    EntryId,
    Key,
    Limit,
    Name,
    Offset,
    Phrase,
)

api = Endpoints("/v1")

Names = Annotated[tuple[Name, ...], msgspec.Meta(max_length=1000)]


class Example(Sent, kw_only=True):
    labels: Topics


class LabelsStored(TypedDict):
    new: int
    replaced: int
    unchanged: int
    remarks: list[str]


class LabelCount(TypedDict):
    labels: int


@api("GET", "/labels")
def list_labels(
    desk: Desk,
    topic: Phrase = "",
    search: Phrase = "",
    suspect: bool = False,
    offset: Offset = 0,
    limit: Limit = 50,
) -> Paged[dict[str, Any]]:
    """Labels, newest first, as `tagtide labels --json` gives them.

    `suspect` puts the likeliest mistakes first, by the last `/v1/labels/check`.
    """
    if suspect and not desk.labels.is_checked:
        raise ConfigError("the labels have not been checked yet; POST /v1/labels/check first")
    found, total = desk.labels.find(topic, search, suspect, slice(offset, offset + limit))
    return paged([each.record() for each in found.labels], total, offset + limit)


@api("POST", "/labels/check", is_job=True)
def check_labels(desk: Desk) -> LabelCount:
    """Check the labels against each other, to find likely mistakes."""
    return {"labels": desk.labels.check()}


@api("POST", "/labels", limit=DOCUMENTS_BYTES)
def add_labels(desk: Desk, documents: Annotated[list[Example], AT_MOST]) -> LabelsStored:
    """Store labelled documents. Topics that are new are created."""
    labelled = [each.document().with_topics(each.labels) for each in documents]
    for each in labelled:
        check_size(each.title, each.text, each.html, id=each.id)
        if not f"{each.title}{each.text}{each.html}".strip():
            raise ConfigError(f"the document {each.id} has no title, text or html")
    new, replaced, unchanged, _ = labelling.learn(desk.project, labelled, "over HTTP")
    return {"new": new, "replaced": replaced, "unchanged": unchanged, "remarks": []}


@api("POST", "/labels/import", is_job=True)
def import_labels(
    desk: Desk,
    file: Path,
    name: Name,
    title_field: Phrase = "",
    text_field: Phrase = "",
    label_field: Phrase = "",
    label_separator: Phrase = "",
    path_separator: Phrase = "",
    sheet: Phrase = "",
    encoding: Phrase = "",
) -> LabelsStored:
    """Store a labelled corpus. The body is the file, and `name` is its name."""
    marks = {"label_separator": label_separator, "path_separator": path_separator}
    marks |= {"sheet": sheet, "encoding": encoding}
    options, summary = read_options(title_field, text_field, label_field, **marks), Summary()
    documents = read_labelled(file, options, summary)
    new, replaced, same, _ = labelling.learn(desk.project, documents, file.name)
    return {"new": new, "replaced": replaced, "unchanged": same, "remarks": remarks(summary, file)}


@api("GET", "/labels/export")
def export_labels(desk: Desk, format: Table = "jsonl") -> Download:
    """Every label, as a corpus that can be imported."""
    documents = labels.all_labels(desk.project).documents.values()
    return download(f"labels.{format}", lambda path: write_corpus(path, documents))


@api("POST", "/labels/remove")
def remove_labels(desk: Desk, keys: Names) -> LabelCount:
    """Take labels back, by their keys or their tags' sources."""
    return {"labels": labelling.unlabel(desk.project, keys)}


@api("GET", "/story")
def get_story(desk: Desk, key: Key | None = None, source: EntryId = "") -> Story:
    """A stored document, with its label and what the model makes of it."""
    return tell(find_document(desk.project, key or "", source), desk.model())


@api("POST", "/forget", is_job=True, limit=DOCUMENTS_BYTES)
def forget(
    desk: Desk, keys: Names = (), documents: Annotated[tuple[Sent, ...], AT_MOST] = ()
) -> Forgotten:
    """Erase documents for good, by their keys, their tags' sources or their content."""
    if not (keys or documents):
        raise ConfigError("there is nothing to forget; give keys or documents")
    return forgetting.forget(desk.project, keys, [each.document() for each in documents])
