"""A stored version's model, and what it learned from."""

import msgspec

from tagtide.chain.document import Document
from tagtide.chain.model import Model
from tagtide.errors import ModelFileError
from tagtide.evaluation.verdicts import Verdict
from tagtide.redis.server import Server
from tagtide.store.blobs import read_blob, read_packed
from tagtide.store.topics import Topics
from tagtide.store.versions import Version


class Learned(msgspec.Struct, frozen=True):
    """Documents by their fingerprints."""

    labels: dict[int, str]  # the position of each label
    pool: list[int]
    verdicts: dict[int, Verdict]  # from the folds that had not learned them


def load_version(store: Server, version: Version) -> Model:
    """With the topics' names of its own time."""
    try:
        return Model.from_bytes(read_blob(store, version.model))
    except ModelFileError as error:
        raise ModelFileError(
            f"cannot open the model {version.version}: {error}", error.step or "retrain"
        ) from None


def named_as_today(model: Model, version: Version, topics: Topics) -> Model:
    names = list(map(topics.path, version.topic_ids))
    return model if names == model.labels else model.renamed(names)


def taught_pool(store: Server, version: Version) -> list[Document]:
    return read_packed(store, version.pool, list[Document])


def learned_by(store: Server, version: Version) -> Learned | None:
    return read_packed(store, version.learned, Learned) if version.learned else None
