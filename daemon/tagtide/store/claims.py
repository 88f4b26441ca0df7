"""What reviewing leaves in the store for a while: who has which story, and answers to undo."""

from collections.abc import Sequence

import msgspec

from tagtide.chain.document import Document
from tagtide.redis.server import Server
from tagtide.store.ledger import Ledger, edit
from tagtide.store.records import FORGOTTEN, POOL, TEXTS, Label, decode, values_of

_CLAIM_SECONDS = 600
_UNDO_SECONDS = 7 * 86400


class AnswerRecord(msgspec.Struct, frozen=True):
    """It holds no text, so erasing a document need not look for it."""

    fingerprint: int
    topics: tuple[int, ...]
    before: Label | None


def claim(store: Server, key: int, reviewer: str) -> bool:
    """Keep a story from other reviewers, or renew that. False if one of them has it."""
    name = store.keys.named(f"claim:{key}")
    if store.call("SET", name, reviewer, "NX", "EX", _CLAIM_SECONDS):
        return True
    is_ours = store.call("GET", name) == reviewer.encode()
    return is_ours and bool(store.call("EXPIRE", name, _CLAIM_SECONDS))


def pooled(store: Server, keys: Sequence[int]) -> dict[int, Document]:
    records = zip(keys, values_of(store, POOL, keys), strict=True)
    return {key: decode(data, Document) for key, data in records if data}


def is_erased(store: Server, key: int) -> bool:
    return bool(store.call("HEXISTS", store.keys.named(FORGOTTEN), key))


def keep_record(store: Server, answer: str, record: AnswerRecord) -> AnswerRecord:
    """Returns the first that was kept for this answer, which may be sent more than once."""
    data = msgspec.json.encode(record)
    store.call("SET", store.keys.named(f"answer:{answer}"), data, "NX", "EX", _UNDO_SECONDS)
    return read_record(store, answer) or record


def read_record(store: Server, answer: str) -> AnswerRecord | None:
    data = store.call("GET", store.keys.named(f"answer:{answer}"))
    return decode(data, AnswerRecord) if data else None


def restore(store: Server, record: AnswerRecord) -> bool:
    """Put back the label from before an answer. False if another has been given since."""
    key = record.fingerprint

    def work(ledger: Ledger) -> bool:
        ledger.fetch([key])
        now, before = ledger[key], record.before
        said = set(ledger.topics.paths(now.topics if now else ()))
        if now and said == set(ledger.topics.paths(record.topics)):
            (text,) = values_of(store, TEXTS, [key])
            ledger.put(key, before, decode(text, Document) if text else None)
            return True
        return said == set(ledger.topics.paths(before.topics if before else ()))

    return edit(store, work)
