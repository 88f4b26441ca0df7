"""The small hash that says where learning stands, and the format of all that is stored."""

from collections.abc import Sequence
from typing import Literal, TypeVar

import msgspec

from tagtide.errors import ServerError
from tagtide.redis.scripts import script
from tagtide.redis.server import Server
from tagtide.transport.inspection import inspect_storage

T = TypeVar("T")

FORMAT = 1
BEGINNING = "0-0"


class Inputs(msgspec.Struct, frozen=True):
    """What a round had to learn from. While these are equal, nothing is new."""

    labels: str = BEGINNING
    pool: int = 0
    chain: str = ""


class CandidateScore(msgspec.Struct, frozen=True):
    recipe: str
    incumbent: bool
    accuracy: float | None
    error: str = ""


class Round(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    outcome: Literal["promoted", "kept", "failed"]
    reason: str
    model: str  # the live version afterwards
    finished_at: float  # by the server's clock
    seconds: float
    candidates: list[CandidateScore] = []
    inputs: Inputs = Inputs()


class Standing(msgspec.Struct, frozen=True):
    created: str = ""  # differs after a flush
    labels: str = BEGINNING  # the last entry in the log of human labels
    feedback: str = BEGINNING  # the last entry applied
    pool_added: int = 0
    pool_bytes: int = 0
    live: str = ""
    held: bool = False
    # The rest are JSON.
    chain: str | None = None  # empty for the default chain; None until one is chosen
    layout: str = ""
    counts: str = ""
    last_round: str = ""
    unfinished_round: str = ""

    @property
    def inputs(self) -> Inputs:
        return Inputs(self.labels, self.pool_added, self.chain or "")

    @property
    def finished_round(self) -> Round | None:
        return decode(self.last_round, Round) if self.last_round else None


def standing_key(server: Server) -> str:
    return server.keys.named("learning")


def pool_key(server: Server) -> str:
    return server.keys.named("pool")


def read_standing(server: Server) -> Standing:
    fields = text_pairs(server.call("HGETALL", standing_key(server)))
    if (found := fields.get("format", str(FORMAT))) not in map(str, range(1, FORMAT + 1)):
        raise ServerError(
            f"the labels and models of {server.keys.input} on {server.address} have format "
            f"{found[:20]}, and this release reads up to {FORMAT}; upgrade tagtide"
        )
    try:
        return msgspec.convert(fields, Standing, strict=False)
    except msgspec.ValidationError as error:
        raise _damaged("state", error) from None


def topic_sizes(server: Server) -> dict[str, int]:
    """How many documents humans have given each label."""
    sizes = text_pairs(server.call("HGETALL", server.keys.named("human:sizes")))
    return {label: int(size) for label, size in sorted(sizes.items())}


def remember(server: Server, name: str, value: str) -> None:
    server.call("EVAL", script("remember"), 1, standing_key(server), name, value)


def refuse_eviction(server: Server) -> None:
    storage = inspect_storage(server)
    if storage and (policy := storage.eviction_policy).startswith("allkeys-"):
        raise ServerError(
            f"{server.address} can evict human labels, since its maxmemory-policy is {policy}; "
            "set it to noeviction, or accept the risk with --allow-eviction"
        )


def text_pairs(reply: Sequence[bytes]) -> dict[str, str]:
    texts = [part.decode(errors="replace") for part in reply]
    return dict(zip(texts[::2], texts[1::2], strict=True))


def decode(data: bytes | str, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(data, type=kind)
    except msgspec.DecodeError as error:
        raise _damaged(kind.__name__.lower(), error) from None


def _damaged(what: str, error: Exception) -> ServerError:
    return ServerError(
        f"a stored {what} is damaged ({error}); restore the server's data from a backup"
    )
