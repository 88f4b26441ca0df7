"""How people name one document: by its key, or by the source of its tag."""

import re
from collections.abc import Sequence
from contextlib import suppress

from tagtide.chain.identity import fingerprints
from tagtide.errors import ConfigError, DocumentError
from tagtide.operations.project import Project
from tagtide.store.inputs import ENTRY_ID, find_input
from tagtide.store.labels import have_labels, read_labels
from tagtide.store.pool import read_pool

_KEY = re.compile("[0-9a-f]{16}", re.IGNORECASE)


def fingerprints_named(project: Project, names: Sequence[str], labelled: bool = False) -> list[int]:
    """With `labelled`, a name that leads to no label is an error."""
    found = []
    for name in names:
        if _KEY.fullmatch(name):
            named = [int(name, 16)]
        elif ENTRY_ID.fullmatch(name):
            named = _from_source(project, name)
        else:
            raise ConfigError(f"{name[:40]!r} is not a label's key or a tag's source", "labels")
        if len(named) > 1:
            raise ConfigError(f"several of the project's streams have an entry {name}; name one")
        if labelled and not any(have_labels(project.store, named)):
            raise ConfigError(f"no label has the key or the source {name}", "labels")
        found += named
    return found


def _from_source(project: Project, source: str) -> list[int]:
    documents = []
    for stream in project.streams:
        with suppress(DocumentError):
            documents.append(find_input(stream, project.layout, source))
    if documents:
        return list(set(fingerprints(documents).tolist()))
    # It was trimmed from the input, but what is stored remembers where it came from.
    labelled = read_labels(project.store, lambda _, label: label.source == source).labels
    pooled = (key for key, each in read_pool(project.store).items() if each.source == source)
    return list({*labelled, *pooled})
