"""Reviewing."""

import secrets
from typing import Annotated, TypedDict

from msgspec import Meta
from msgspec.structs import replace

from tagtide.chain.document import AUDIT
from tagtide.operations import answers
from tagtide.operations.answers import Answered
from tagtide.operations.stories import Story, find_document, tell
from tagtide.web.access import Power
from tagtide.web.desk import Desk
from tagtide.web.routing import Endpoints, EntryId, Key, Name

api = Endpoints("/v1")

Handle = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Keys = Annotated[tuple[Key, ...], Meta(max_length=10_000)]
Held = Annotated[tuple[Key, ...], Meta(max_length=200)]
Count = Annotated[int, Meta(ge=0, le=100)]
Topics = Annotated[list[Name], Meta(min_length=1, max_length=100)]


class Dealt(TypedDict):
    stories: list[Story]


@api("POST", "/review", Power.REVIEW)
def deal(
    desk: Desk,
    reviewer: Handle | None = None,
    count: Count = 10,
    audit: bool = False,
    holding: Held = (),
    skipping: Keys = (),
) -> Dealt:
    """Take stories to review: audits, and those that would teach the model most.

    No other `reviewer` gets them for ten minutes. `holding` renews that for the keys that are
    still being worked on. Neither those nor `skipping` are dealt again. `audit` gives only audits.
    """
    reviewer = reviewer or secrets.token_hex(8)
    desk.deck.hold([int(key, 16) for key in holding], reviewer)
    known = [int(key, 16) for key in (*holding, *skipping)]
    documents, model = desk.deck.deal(count, audit, known, reviewer) if count else ([], None)
    return {"stories": [tell(document, model) for document in documents]}


@api("POST", "/answers", Power.REVIEW)
def answer(
    desk: Desk,
    labels: Topics,
    key: Key | None = None,
    source: EntryId = "",
    audit: bool = False,
    id: Handle | None = None,
) -> Answered:
    """Label a story, named by its `key`, its `source` or both. Its published tag is revised.

    `labels` are topics that exist, or `(none)`. `audit` is as the story was dealt. With an `id`
    of your own, the answer can safely be sent again.
    """
    document = find_document(desk.project, key or "", source)
    document = replace(document, given=AUDIT) if audit else document
    answered = answers.answer(desk.project, id or secrets.token_hex(12), document, labels)
    if document.given == AUDIT:
        desk.has_new_audits = True
    return answered


@api("POST", "/answers/undo", Power.REVIEW)
def undo_answer(desk: Desk, id: Handle) -> Answered:
    """Go back to the label from before an answer, within a week of it."""
    answered = answers.undo_answer(desk.project, id)
    desk.has_new_audits = True
    return answered
