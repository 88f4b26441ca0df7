"""What the commands ask for: a round now, and the documents most worth a label."""

from collections.abc import Callable

import numpy as np

from tagtide.chain.document import Document
from tagtide.chain.identity import fingerprints
from tagtide.chain.model import Model
from tagtide.errors import ConfigError
from tagtide.learning.review import most_useful
from tagtide.redis.server import Server
from tagtide.retraining.chains import chain_record
from tagtide.retraining.process import retrain_now
from tagtide.retraining.schedule import too_few_labels
from tagtide.runtime.settings import Settings
from tagtide.store.feedback import apply_feedback, layout_in_use
from tagtide.store.labels import HumanLabels
from tagtide.store.pool import read_pool
from tagtide.store.standing import Round, read_standing, refuse_eviction, remember


def catch_up(server: Server, settings: Settings) -> int:
    """Apply waiting feedback, which is older than anything done next. Returns its dead letters."""
    return apply_feedback(server, layout_in_use(server, settings.layout)).dead


def prepare_to_store(server: Server, settings: Settings) -> int:
    if not settings.allow_eviction:
        refuse_eviction(server)
    return catch_up(server, settings)


def retrain_with(
    server: Server, settings: Settings, chain: str | None, waiting: Callable[[], None]
) -> Round:
    """`chain` becomes the stream's, unless its round fails. Else the daemon's beats `settings`."""
    if obstacle := too_few_labels(server):
        raise ConfigError(f"there is nothing to train on: {obstacle}")
    before = read_standing(server).chain
    chain = chain or (settings.chain if before is None else None)
    if not chain:
        return retrain_now(server, settings, waiting)
    remember(server, "chain", chain_record(chain))
    result = None
    try:
        result = retrain_now(server, settings, waiting)
    finally:
        if result is None or result.outcome == "failed":
            remember(server, "chain", before or "")
    return result


def worth_labelling(server: Server, model: Model, count: int) -> list[Document]:
    pool, labelled = read_pool(server), HumanLabels.read(server).current()
    unlabeled = np.flatnonzero(~np.isin(fingerprints(pool), fingerprints(labelled)))
    return most_useful(model, [pool[row] for row in unlabeled], count) if len(unlabeled) else []
