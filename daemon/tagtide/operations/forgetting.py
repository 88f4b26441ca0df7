"""Erasing documents."""

from collections.abc import Sequence
from contextlib import suppress

import msgspec

from tagtide.chain.document import Document
from tagtide.chain.identity import fingerprints
from tagtide.errors import ConfigError, ModelFileError
from tagtide.operations.keys import fingerprints_named
from tagtide.operations.labelling import measure_live
from tagtide.operations.models import Waiting
from tagtide.operations.project import Project
from tagtide.store.erasure import begin_erasure, finish_erasure
from tagtide.store.inputs import ENTRY_ID
from tagtide.store.lease import leased
from tagtide.store.models import learned_by
from tagtide.store.standing import read_standing
from tagtide.store.versions import Version, list_versions
from tagtide.transport.dead import dead_letters


class Forgotten(msgspec.Struct, frozen=True):
    documents: int
    labels: int
    models: list[str]  # the stored versions that learned from any of them, and so hold their terms
    live: str  # if it is one of those
    streams: list[str]  # the input, which is the user's own, and the published tags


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
    for source in sources:
        if not fingerprints_named(project, [source]) and not _has_dead_letter(project, source):
            raise ConfigError(
                f"the source {source} is gone from the input, and nothing stored came from it; "
                "give the document itself"
            )
    wanted = {*fingerprints_named(project, keys), *fingerprints(documents).tolist()}
    with leased(store, waiting) as lease, project.storing():
        labels = begin_erasure(store, list(wanted), sources)
        finish_erasure(lease, project.streams, project.layout)
    measure_live(project)
    models = [each.version for each in list_versions(store) if _learned(project, each, wanted)]
    live = read_standing(store).live
    streams = [key for each in project.streams for key in (each.keys.input, each.keys.labels)]
    return Forgotten(len(wanted) or len(sources), labels, models, live * (live in models), streams)


def _has_dead_letter(project: Project, source: str) -> bool:
    return any(it.source == source for stream in project.streams for _, it in dead_letters(stream))


def _learned(project: Project, version: Version, keys: set[int]) -> bool:
    with suppress(ModelFileError):
        if learned := learned_by(project.store, version):
            return not (keys.isdisjoint(learned.labels) and keys.isdisjoint(learned.pool))
    return True  # there is no telling
