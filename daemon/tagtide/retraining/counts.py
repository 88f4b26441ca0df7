"""For a chain that can be updated: the counts that one round leaves, and what has changed since."""

import msgspec

from tagtide.chain.model import Model
from tagtide.errors import ModelFileError
from tagtide.learning.updating import Changes
from tagtide.redis.server import Server
from tagtide.store.blobs import read_blob, read_packed, write_blob, write_packed
from tagtide.store.labels import HumanLabels
from tagtide.store.lease import Lease
from tagtide.store.records import Inputs, decode
from tagtide.store.standing import read_standing
from tagtide.store.versions import Counts


def store_counts(lease: Lease, model: Model | None, labels: HumanLabels, inputs: Inputs) -> None:
    record = b""
    if model:
        topics = {key: document.topics for key, document in labels.documents.items()}
        blobs = write_blob(lease, model.to_bytes()), write_packed(lease, topics)
        record = msgspec.json.encode(Counts(*blobs, inputs.chain))
    lease.note("counts", record)


def label_changes(store: Server, labels: HumanLabels, inputs: Inputs) -> Changes | None:
    """None has the round count from scratch."""
    record, now = read_standing(store).counts, labels.documents
    if not record or (counts := decode(record, Counts)).chain != inputs.chain:
        return None
    try:
        model = Model.from_bytes(read_blob(store, counts.model))
        before = read_packed(store, counts.labels, dict[int, tuple[str, ...]])
    except ModelFileError:
        return None
    if before.keys() - now.keys():  # its text went with the label, so it cannot be subtracted
        return None
    changed = [key for key, document in now.items() if document.topics != before.get(key)]
    withdrawn = [now[key].with_topics(before[key]) for key in changed if key in before]
    return Changes(model, [now[key] for key in changed], withdrawn)
