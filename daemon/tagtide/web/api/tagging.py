"""Tagging."""

import asyncio
from typing import TYPE_CHECKING, Annotated, Any, NotRequired, TypedDict

import msgspec

from tagtide.chain.document import Document
from tagtide.chain.registry import registry
from tagtide.operations.stories import Scored, Story, tell
from tagtide.web.access import Power
from tagtide.web.desk import Desk
from tagtide.web.routing import DOCUMENTS_BYTES, Endpoints

api = Endpoints("/v1")

AT_MOST = msgspec.Meta(max_length=10_000)
_OTHERS = tuple(dict.fromkeys(registry().fields))


class Content(msgspec.Struct, gc=False):
    id: str | int | None = None
    title: str | None = None
    text: str | None = None
    html: str | None = None

    def document(self) -> Document:
        name = "" if self.id is None else str(self.id)
        document = Document(self.text or "", self.title or "", self.html or "", name)
        if not _OTHERS:
            return document
        values = ((name, getattr(self, f"other{at}")) for at, name in enumerate(_OTHERS))
        return msgspec.structs.replace(document, others=tuple((n, str(v)) for n, v in values if v))


if TYPE_CHECKING:
    Sent = Content
else:
    # With the fields that plugins ask for.
    _names = {f"other{at}": name for at, name in enumerate(_OTHERS)}
    _fields = [(name, str | int | float | None, None) for name in _names]
    Sent = msgspec.defstruct("Document", _fields, bases=(Content,), rename=_names, gc=False)


class ServedTag(TypedDict):
    """A tag as on the stream, with any fields that plugins add. On abstaining, `label` is empty."""

    id: NotRequired[str]
    label: str
    score: float
    model: str
    labels: NotRequired[list[Scored]]
    top: NotRequired[list[Scored]]
    reason: NotRequired[str]
    guess: NotRequired[str]
    corrected: NotRequired[str]


class Tags(TypedDict):
    tags: list[ServedTag]


class Explained(TypedDict):
    tag: ServedTag
    story: Story


@api("POST", "/tag", Power.TAG, needs_project=False, limit=DOCUMENTS_BYTES)
async def tag(desk: Desk, documents: Annotated[list[Sent], AT_MOST]) -> Tags:
    """Tag documents, in order. Nothing is stored."""
    tags: Any = await desk.batcher.tag([each.document() for each in documents]) if documents else []
    return {"tags": tags}


@api("POST", "/explain", Power.TAG, needs_project=False, limit=DOCUMENTS_BYTES)
async def explain(desk: Desk, title: str = "", text: str = "", html: str = "") -> Explained:
    """Tag one document, and show the likeliest topics and the deciding words."""
    document = Document(text, title, html)
    tags: Any = await desk.batcher.tag([document])
    return {"tag": tags[0], "story": await asyncio.to_thread(tell, document, desk.service.model)}
