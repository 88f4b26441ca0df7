"""Erasing documents."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

import msgspec

from tagtide.chain.document import Document
from tagtide.chain.identity import fingerprints
from tagtide.errors import ConfigError, ModelFileError
from tagtide.operations.keys import fingerprints_named
from tagtide.operations.labelling import measure_live
from tagtide.operations.models import Waiting
from tagtide.operations.project import Project
from tagtide.store.erasure import begin_erasure, finish_erasure
from tagtide.store.inputs import ENTRY_ID, documents_in
from tagtide.store.labelling import ever_labelled
from tagtide.store.lease import leased
from tagtide.store.models import learned_by
from tagtide.store.pool import pool_keys
from tagtide.store.standing import read_standing
from tagtide.store.versions import Version, list_versions
from tagtide.transport.dead import dead_letters
from tagtide.transport.inspection import projects_on


class Forgotten(msgspec.Struct, frozen=True):
    documents: int  # that anything was stored of
    not_found: int
    labels: int
    models: list[str]  # the stored versions that learned from any of them, and so hold their terms
    live: str  # if it is one of those
    streams: list[str]  # the input, which is the user's own, and the published tags and revisions
    projects: list[str]  # the others on those streams, each of which has its own store


def forget(
    project: Project,
    keys: Sequence[str] = (),
    documents: Sequence[Document] = (),
    waiting: Waiting = lambda: None,
) -> Forgotten:
    """By their keys, their tags' sources, or their content. None is ever pooled again."""
    store = project.store
    project.catch_up()
    sources = [key for key in keys if ENTRY_ID.fullmatch(key)]
    named = {key: fingerprints_named(project, [key]) for key in keys}
    if unreadable := {source for source in sources if not named[source]}:
        dead = {it.source for stream in project.streams for _, it in dead_letters(stream)}
        if gone := unreadable - dead:
            raise ConfigError(
                f"the source {min(gone)} is gone from the input, and nothing stored came from it; "
                "give the document itself"
            )
    wanted = {*chain.from_iterable(named.values()), *fingerprints(documents).tolist()}
    with leased(store, waiting) as lease, project.storing():
        taught = {each.version: _taught(project, each) for each in list_versions(store)}
        holders = _held(project, list(wanted)), *filter(None, taught.values())
        found = set().union(*(wanted & each for each in holders))
        labels = begin_erasure(store, list(wanted), sources)
        finish_erasure(lease, project.streams, project.layout)
    measure_live(project)
    models = [name for name, each in taught.items() if each is None or wanted & each]
    live = read_standing(store).live
    keys_of = (stream.keys for stream in project.streams)
    streams = [key for each in keys_of for key in (each.input, each.labels, each.revisions)]
    erased, missed = len(found) + len(unreadable), len(wanted - found)
    others = {keys.store.input for stream in project.streams for keys in projects_on(stream)}
    live *= live in models
    return Forgotten(erased, missed, labels, models, live, streams, sorted(others - {project.name}))


def _held(project: Project, keys: list[int]) -> set[int]:
    layout = project.layout
    letters = (it for stream in project.streams for _, it in dead_letters(stream))
    dead = (fingerprints(documents_in(it.fields, layout)).tolist() for it in letters)
    return ever_labelled(project.store, keys).union(pool_keys(project.store), *dead)


def _taught(project: Project, version: Version) -> set[int] | None:
    """The documents that it learned from. None if there is no telling."""
    with suppress(ModelFileError):
        if learned := learned_by(project.store, version):
            return {*learned.labels, *learned.pool}
    return None
