"""The small hash that says where a project's learning stands."""

import msgspec

from tagtide.errors import ServerError
from tagtide.redis.server import Server
from tagtide.store.records import BEGINNING, FORMAT, STANDING, Inputs, Round, damaged, decode
from tagtide.store.transaction import Transaction
from tagtide.transport.entries import text_pairs


class Standing(msgspec.Struct, frozen=True):
    format: str = ""  # empty until a label or a topic is stored
    labels: str = BEGINNING  # the position of the last change to a label
    topics: str = ""  # these two are digests: see `write_topics`
    meaning: str = ""
    pool_added: int = 0
    pool_bytes: int = 0
    live: str = ""
    held: bool = False
    measured: str = ""  # differs each time that a model is measured
    forgetting: bool = False  # an erasure has begun, and is to be finished
    step: str = ""  # what a running round is at, if that is slow
    # The rest are JSON.
    chain: str | None = None  # empty for the default chain; None until one is chosen
    teacher: str = ""  # empty for the chain's own, or else the usual one
    layout: str = ""
    counts: str = ""
    last_round: str = ""
    unfinished_round: str = ""

    @property
    def inputs(self) -> Inputs:
        return Inputs(self.labels, self.pool_added, self.chain or "", self.meaning, self.teacher)

    @property
    def finished_round(self) -> Round | None:
        return decode(self.last_round, Round) if self.last_round else None


def read_standing(store: Server) -> Standing:
    """Everything is read after this, so here a store of an earlier format is brought up to date."""
    fields = text_pairs(store.call("HGETALL", store.keys.named(STANDING)))
    if (found := fields.get("format", str(FORMAT))) == "1" or "migrating" in fields:
        from tagtide.store.migration import migrate  # it loads compiled code

        migrate(store)
        return read_standing(store)
    if found != str(FORMAT):
        raise ServerError(
            f"the labels and models of {store.keys.input} on {store.address} have format "
            f"{found[:20]}, and this release reads up to {FORMAT}; upgrade tagtide"
        )
    try:
        return msgspec.convert(fields, Standing, strict=False)
    except msgspec.ValidationError as error:
        raise damaged("state", error) from None


def remember(store: Server, name: str, value: str) -> None:
    """Even on a full server, where a daemon must still start and drain it."""
    Transaction(store).even_if_full(STANDING).do("HSET", STANDING, name, value).commit()
