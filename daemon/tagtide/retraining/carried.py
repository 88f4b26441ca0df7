"""What one round leaves for the next: the live model's own pool, and counts to update."""

import zlib
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from tagtide.chain.document import Document
from tagtide.chain.model import Model
from tagtide.errors import ModelFileError
from tagtide.learning.rounds import Incumbent
from tagtide.learning.updating import Changes
from tagtide.redis.server import Server
from tagtide.store.blobs import Blob, read_blob, write_blob
from tagtide.store.labels import HumanLabels
from tagtide.store.lease import Lease
from tagtide.store.standing import (
    Inputs,
    Standing,
    decode,
    standing_key,
)
from tagtide.store.versions import Version


class Counts(msgspec.Struct, frozen=True):
    """A model of the human labels alone, which the next round updates with what has changed."""

    model: Blob
    inputs: Inputs


def find_incumbent(server: Server, live: Version | None, inputs: Inputs) -> Incumbent | None:
    """None if the chain has changed, or if the live model is damaged and so must be replaced."""
    if live and live.inputs.chain == inputs.chain:
        with suppress(ModelFileError):
            read_blob(server, live.model)
            pool = decode(zlib.decompress(read_blob(server, live.pool)), list[Document])
            return Incumbent(live.recipe, pool, up_to_date=live.inputs.labels == inputs.labels)
    return None


def label_changes(
    server: Server, state: Standing, labels: HumanLabels, now: list[Document]
) -> Changes | None:
    """None has the round count from scratch."""
    counts = decode(state.counts, Counts) if state.counts else None
    if not counts or counts.inputs.chain != state.inputs.chain:
        return None
    if (before := labels.as_of(counts.inputs.labels)) is None:
        return None
    try:
        model = Model.from_bytes(read_blob(server, counts.model))
    except ModelFileError:
        return None
    return Changes(model, added=_without(now, before), withdrawn=_without(before, now))


def _without(documents: list[Document], others: list[Document]) -> list[Document]:
    excluded = set(others)
    return [document for document in documents if document not in excluded]


def store_counts(lease: Lease, model: Model | None, inputs: Inputs) -> None:
    counts = model and msgspec.json.encode(Counts(write_blob(lease, model.to_bytes()), inputs))
    lease.write("HSET", standing_key(lease.server), "counts", counts or "")


def pack_pool(pool: Sequence[Document]) -> bytes:
    return zlib.compress(msgspec.json.encode(list(pool)), 1)
