"""The documents to ask a person about: audits drawn at random, and those that teach most."""

import random
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from tagtide.chain.document import AUDIT, Document
from tagtide.chain.identity import fingerprints
from tagtide.chain.model import Model
from tagtide.errors import DocumentError
from tagtide.learning.review import most_useful
from tagtide.operations.project import Project
from tagtide.retraining.measuring import measure
from tagtide.retraining.readiness import fill_pool
from tagtide.store.claims import claim, pooled
from tagtide.store.labels import labels_of
from tagtide.store.measures import read_measure
from tagtide.store.models import load_version, named_as_today
from tagtide.store.pool import pool_keys, pool_size, read_pool
from tagtide.store.standing import read_standing
from tagtide.store.topics import read_topics
from tagtide.store.versions import get_version
from tagtide.text.pages import title_and_main_text
from tagtide.transport.streams import last_id

_AUDITS_WANTED = 300  # of the stream as it is now
_SHARE_UNTIL_THEN, _SHARE_AFTER = 1 / 2, 1 / 5
_RANKED_AT_ONCE, _RANKING_SECONDS = 200, 900
_PAGE, _AMPLE_POOL = 200, 1000


class Questions(NamedTuple):
    documents: list[Document]  # an audit's `given` says so
    model: Model | None


def questions(project: Project, count: int, only_audits: bool = False) -> Questions:
    return Deck(project).deal(count, only_audits)


class Deck:
    """Kept from one deal to the next, it ranks the pool only now and then."""

    def __init__(self, project: Project) -> None:
        self._project, self._store, self._lock = project, project.store, threading.RLock()
        self._stored: Model | None = None
        self._model: Model | None = None  # with the names of today
        self._model_of = "", ""
        self._useful: list[int] = []
        self._ranked_at = 0.0
        self._filled_up_to: list[str] = []
        self._audits_owed = 0.5

    def model(self) -> Model | None:
        """The live one, with no cut."""
        standing = read_standing(self._store)
        with self._lock:
            if (standing.live, standing.topics) != self._model_of:
                version = get_version(self._store, standing.live)
                if version and not (self._stored and self._stored.version == version.version):
                    self._stored, self._useful = load_version(self._store, version), []
                self._model = None
                if version and self._stored:
                    self._model = named_as_today(self._stored, version, read_topics(self._store))
                self._model_of = standing.live, standing.topics
            return self._model

    def measure(self) -> None:
        """Bring the live model's accuracy up to date with the audits."""
        self.model()
        if (stored := self._stored) and (version := get_version(self._store, stored.version)):
            measure(self._store, version, stored)

    def deal(
        self,
        count: int,
        only_audits: bool = False,
        skipping: Collection[int] = (),
        reviewer: str = "",
    ) -> Questions:
        """The audits are spread evenly, so that a review which ends early has its share of them.

        What a named `reviewer` is dealt goes to no other for some minutes.
        """
        self._project.catch_up()
        with self._lock:
            model = self.model()
            if pool_size(self._store) < (1 if model else _AMPLE_POOL):
                self._fill_pool()
            return Questions(self._deal(model, count, only_audits, {*skipping}, reviewer), model)

    def hold(self, keys: Collection[int], reviewer: str) -> None:
        """The reviewer is still at work on these."""
        for key in keys:
            claim(self._store, key, reviewer)

    def _deal(
        self, model: Model | None, count: int, only_audits: bool, taken: set[int], reviewer: str
    ) -> list[Document]:
        few = read_measure(self._store, self._model_of[0]).recent < _AUDITS_WANTED
        share = 1 if only_audits or not model else _SHARE_UNTIL_THEN if few else _SHARE_AFTER
        keys = sorted(pool_keys(self._store))
        random.shuffle(keys)
        # The audits are drawn first, so that they are a fair sample of all that has no label.
        drawn, self._audits_owed = divmod(min(count, len(keys)) * share + self._audits_owed, 1)
        free = self._free(keys, taken, reviewer)
        audits = [replace(each, given=AUDIT) for each in islice(free, int(drawn))]
        wanted, useful = count - len(audits) if share < 1 else 0, list[Document]()
        if time.monotonic() < self._ranked_at + _RANKING_SECONDS:
            useful += islice(self._free(self._useful, taken, reviewer), wanted)
        if model and len(useful) < wanted:
            self._rank(model, taken, wanted)
            useful += islice(self._free(self._useful, taken, reviewer), wanted - len(useful))
        places = [(at / len(part), it) for part in (useful, audits) for at, it in enumerate(part)]
        return [each for _, each in sorted(places, key=lambda place: place[0])]

    def _free(self, keys: Sequence[int], taken: set[int], reviewer: str) -> Iterator[Document]:
        """Takes each in turn that is still in the pool, with no label and no other reviewer."""
        for key in self._unlabelled(keys):
            if key not in taken:
                taken.add(key)
                if not reviewer or claim(self._store, key, reviewer):
                    yield from pooled(self._store, [key]).values()

    def _unlabelled(self, keys: Sequence[int]) -> Iterator[int]:
        topics = read_topics(self._store)
        for first in range(0, len(keys), _PAGE):
            labels = labels_of(self._store, page := keys[first : first + _PAGE])
            yield from (k for k in page if not (k in labels and topics.paths(labels[k].topics)))

    def _rank(self, model: Model, taken: set[int], wanted: int) -> None:
        pool = read_pool(self._store)
        documents = [pool[key] for key in self._unlabelled(list(pool)) if key not in taken]
        useful = most_useful(model, documents, max(wanted, _RANKED_AT_ONCE)) if documents else []
        self._useful, self._ranked_at = fingerprints(useful).tolist(), time.monotonic()

    def _fill_pool(self) -> None:
        """No worker has fed it yet."""
        streams = self._project.streams
        if (ends := [last_id(each, each.keys.input) for each in streams]) != self._filled_up_to:
            fill_pool(streams, self._project.settings)
            self._filled_up_to = ends


def readable(document: Document) -> tuple[str, str]:
    """Its title and its text, taken from its page if it has one."""
    with suppress(DocumentError):
        if document.html:
            title, body = title_and_main_text(document.html)
            return document.title or title, f"{document.text}\n{body}".strip()
    return document.title, document.text
