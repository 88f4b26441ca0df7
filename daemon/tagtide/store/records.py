"""What the store's keys are called and what they hold, and reading them in bulk."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, TypeVar

import msgspec
from msgspec.structs import replace

from tagtide.chain.document import EXAMPLE, Document
from tagtide.errors import ServerError
from tagtide.redis.server import Server

T = TypeVar("T")

FORMAT = 2
BEGINNING = "0-0"

STANDING, TOPICS, POOL, VERSIONS = "learning", "topics", "pool", "models"
LABELS, TEXTS, COUNTS, OVERRIDES = "human:given", "human:texts", "human:counts", "human:overrides"
HISTORY, FORGOTTEN, OUTBOX, LEASE = "history", "forgotten", "outbox", "lease"
MEMORY = "teacher"

_PAGE = 500


class Label(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """A person's judgement. It is filed under its document's fingerprint."""

    topics: tuple[int, ...]
    given: str = EXAMPLE
    at: float = 0.0
    source: str = ""
    position: str = BEGINNING  # among all changes of labels, when it got these topics
    override: str = ""  # its entry among those that workers apply
    pool_added: int = 0  # how much the pool had taken in when this was given

    @property
    def topic_set(self) -> str:
        return ",".join(map(str, self.topics))


class Inputs(msgspec.Struct, frozen=True):
    """What a round had to learn from. While these are equal, nothing is new."""

    labels: str = BEGINNING
    pool: int = 0
    chain: str = ""
    topics: str = ""
    teacher: str = ""

    def teach_alike(self, other: "Inputs") -> bool:
        """Whether people have changed nothing between the two."""
        return replace(self, pool=other.pool) == other


class CandidateScore(msgspec.Struct, frozen=True):
    recipe: str
    incumbent: bool
    held_out: float | None  # the share of held-out labels that it got right
    error: str = ""


class Teaching(msgspec.Struct, frozen=True):
    """What a teacher did in a round."""

    teacher: str
    documents: int  # model-labelled
    trouble: str = ""


class Round(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    outcome: Literal["promoted", "kept", "failed"]
    reason: str
    model: str  # the live version afterwards
    finished_at: float  # by the server's clock
    seconds: float
    candidates: list[CandidateScore] = []
    inputs: Inputs = Inputs()
    teaching: Teaching | None = None


def content(document: Document) -> bytes:
    """The document as it is stored beside its label."""
    parts = document.text, document.title, document.html, document.id
    return msgspec.json.encode(Document(*parts, others=document.others))


def decode(data: bytes | str, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(data, type=kind)
    except msgspec.DecodeError as error:
        raise damaged(kind.__name__.lower(), error) from None


def damaged(what: str, error: Exception) -> ServerError:
    return ServerError(
        f"a stored {what} is damaged ({error}); restore the server's data from a backup"
    )


def whole_hash(store: Server, key: str) -> dict[bytes, bytes]:
    """A page at a time, so as not to hold the server up."""
    found: dict[bytes, bytes] = {}
    cursor = None
    while cursor != b"0":
        cursor, page = store.call("HSCAN", store.keys.named(key), cursor or 0, "COUNT", _PAGE)
        found.update(zip(page[::2], page[1::2], strict=True))
    return found


def values_of(store: Server, key: str, fields: Sequence[Any]) -> Iterator[bytes | None]:
    for first in range(0, len(fields), _PAGE):
        yield from store.call("HMGET", store.keys.named(key), *fields[first : first + _PAGE])


def entries_after(
    server: Server, key: str, after: str = BEGINNING, page: int = _PAGE
) -> Iterator[tuple[str, list[bytes]]]:
    """A stream's IDs and fields."""
    while found := server.call("XRANGE", server.keys.named(key), f"({after}", "+", "COUNT", page):
        yield from ((entry.decode(), fields) for entry, fields in found)
        if len(found) < page:
            return
        after = found[-1][0].decode()
