"""From format 1 to format 2. Any number of processes may run it, and be killed at any point.

The first step shuts release 0.1.0 out, so the old keys no longer change. Each later step is then
the same for whoever works it out, and is taken only if it is the next one.
"""

import json
from collections.abc import Iterator
from typing import Any

from tagtide.chain.document import CORRECTION, EXAMPLE, Document
from tagtide.chain.identity import fingerprints
from tagtide.redis.server import Server
from tagtide.store import records
from tagtide.store.records import STANDING, VERSIONS, Label, decode, entries_after
from tagtide.store.topics import Topics, read_topics, write_topics
from tagtide.store.transaction import Transaction
from tagtide.store.writing import claim_format, write_label
from tagtide.transport.entries import ordinal, text_pairs

_OLD = ("documents", "labels", "log", "corrections", "sizes")
_STEP = 200


def migrate(store: Server) -> None:
    while (standing := _hash(store, STANDING)).get("format") == "1":
        _shut_out(store, standing)
    if "migrating" not in standing:
        return
    for number, step in enumerate(_steps(store)):
        if number >= int(standing["migrating"]):
            step.expect(STANDING, "migrating", str(number)).commit()


def _shut_out(store: Server, standing: dict[str, str]) -> None:
    """The topics get their records, and a round that is running loses its lease."""
    step = Transaction(store).even_if_full(STANDING)
    for name in ("format", "labels", "live", "last_round"):
        step.expect(STANDING, name, standing.get(name, ""))
    topics, sizes = Topics(), _hash(store, "human:sizes")
    for spelling in sorted(sizes, key=lambda spelling: (-int(sizes[spelling]), spelling)):
        topics.ensure(spelling)
    for name, record in _hash(store, VERSIONS).items():
        version = _scores_renamed(json.loads(record))
        version["topic_ids"] = list(map(topics.ensure, version["topics"]))
        step.do("HSET", VERSIONS, name, json.dumps(version))
    if last := standing.get("last_round"):
        step.do("HSET", STANDING, "last_round", json.dumps(_scores_renamed(json.loads(last))))
    write_topics(step, topics)
    claim_format(step)
    step.do("DEL", records.LEASE).do("HDEL", STANDING, "counts", "created")
    step.do("HSET", STANDING, "traffic", standing.get("live", ""))
    step.do("HSET", STANDING, "migrating", 0).commit()


def _scores_renamed(record: dict[str, Any]) -> dict[str, Any]:
    """What format 1 called accuracy was measured on the labels, and not on the stream."""
    for each in (record, *record["candidates"]):
        if "accuracy" in each:
            each["held_out"] = each.pop("accuracy")
    return record


def _steps(store: Server) -> Iterator[Transaction]:
    labelled = _labelled(store, read_topics(store))
    for number, first in enumerate(range(0, len(labelled), _STEP), 1):
        step = Transaction(store).even_if_full(STANDING)
        for key, label, document in labelled[first : first + _STEP]:
            write_label(step, key, None, label, document, label.position)
        yield step.do("HSET", STANDING, "migrating", number)
    last = Transaction(store)
    for part in _OLD:
        last.do("DEL", f"human:{part}")
    yield last.do("HDEL", STANDING, "migrating")


def _labelled(store: Server, topics: Topics) -> list[tuple[int, Label, Document]]:
    """Each document's latest label, oldest first."""
    corrected = {fields[1] for _, fields in entries_after(store, "human:corrections")}
    latest = {fields[1]: (at, fields[3]) for at, fields in entries_after(store, "human:log")}
    names = sorted(latest, key=lambda name: ordinal(latest[name][0]))
    stored = zip(names, records.values_of(store, "human:documents", names), strict=True)
    documents = {name: decode(data, Document) for name, data in stored if data}
    found: dict[int, tuple[int, Label, Document]] = {}
    for name, key in zip(documents, fingerprints(list(documents.values())).tolist(), strict=True):
        position, spelling = latest[name]
        given = CORRECTION if name in corrected else EXAMPLE
        at = ordinal(position)[0] / 1000
        label = Label((topics.ensure(spelling.decode()),), given, at, position=position)
        found.pop(key, None)
        found[key] = key, label, documents[name]
    return list(found.values())


def _hash(store: Server, key: str) -> dict[str, str]:
    return text_pairs(store.call("HGETALL", store.keys.named(key)))
