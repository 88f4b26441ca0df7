"""The documents to ask a person about: audits drawn at random, and those that teach most."""

import random
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from tagtide.chain.document import AUDIT, Document
from tagtide.chain.model import Model
from tagtide.errors import DocumentError
from tagtide.learning.review import most_useful
from tagtide.operations.models import live_model
from tagtide.operations.project import Project
from tagtide.retraining.readiness import fill_pool
from tagtide.store.labels import labelled_keys
from tagtide.store.measures import read_measure
from tagtide.store.pool import read_pool
from tagtide.store.standing import read_standing
from tagtide.text.pages import title_and_main_text

_AUDITS_WANTED = 300  # of the stream as it is now
_SHARE_UNTIL_THEN, _SHARE_AFTER = 1 / 2, 1 / 5


class Questions(NamedTuple):
    documents: list[Document]  # an audit's `given` says so
    model: Model | None


def questions(
    project: Project, count: int, only_audits: bool = False, skipping: Collection[int] = ()
) -> Questions:
    """The audits are spread evenly, so that a review which ends early has its share of them."""
    project.catch_up()
    store, model = project.store, live_model(project)
    if model is None:
        fill_pool(project.streams, project.settings)
    taken = labelled_keys(store) | set(skipping)
    pool = [document for key, document in read_pool(store).items() if key not in taken]
    random.shuffle(pool)
    few = read_measure(store, read_standing(store).live).recent < _AUDITS_WANTED
    share = 1 if only_audits or not model else _SHARE_UNTIL_THEN if few else _SHARE_AFTER
    count = min(count, len(pool))
    drawn = int(count * share + 0.5)
    audits = [replace(document, given=AUDIT) for document in pool[:drawn]]
    useful = most_useful(model, pool[drawn:], count - drawn) if model and count > drawn else []
    places = [(at / len(part), each) for part in (useful, audits) for at, each in enumerate(part)]
    return Questions([each for _, each in sorted(places, key=lambda place: place[0])], model)


def readable(document: Document) -> tuple[str, str]:
    """Its title and its text, taken from its page if it has one."""
    with suppress(DocumentError):
        if document.html:
            title, body = title_and_main_text(document.html)
            return document.title or title, f"{document.text}\n{body}".strip()
    return document.title, document.text
