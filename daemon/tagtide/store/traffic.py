"""Sums over what was tagged lately and before that, from all workers, to show drift."""

from collections import Counter
from dataclasses import dataclass, field

from tagtide.redis.scripts import script
from tagtide.redis.server import Server
from tagtide.store.records import STANDING
from tagtide.transport.entries import text_pairs

WINDOW = 500  # documents
_MEMORY = 1_000_000
_SUMS = ("documents", "confidence", "unknown")
_LABEL = "label:"


@dataclass
class Sums:
    documents: float = 0
    confidence: float = 0
    unknown: float = 0
    labels: Counter[str] = field(default_factory=Counter)  # abstentions are under ""

    def absorb(self, other: "Sums") -> None:
        self.documents += other.documents
        self.confidence += other.confidence
        self.unknown += other.unknown
        self.labels.update(other.labels)


def add_traffic(store: Server, model: str, sums: Sums) -> None:
    fields = {name: getattr(sums, name) for name in _SUMS}
    fields |= {_LABEL + label: count for label, count in sums.labels.items()}
    values = [value for pair in fields.items() for value in pair]
    keys = store.keys.named(STANDING), *_keys(store)
    store.call("EVAL", script("traffic"), 4, *keys, WINDOW, _MEMORY, model, *values)


def read_traffic(store: Server) -> tuple[Sums, Sums]:
    """The recent documents, and the earlier ones, all tagged by the live model."""
    live, counted = store.call("HMGET", store.keys.named(STANDING), "live", "traffic")
    if counted not in (None, live):
        return Sums(), Sums()
    filling, recent, earlier = _keys(store)
    return _read(store, filling, recent), _read(store, earlier)


def _read(store: Server, *keys: str) -> Sums:
    totals: dict[str, float] = {}
    for key in keys:
        for name, value in text_pairs(store.call("HGETALL", key)).items():
            totals[name] = totals.get(name, 0) + float(value)
    documents, confidence, unknown = (totals.pop(name, 0) for name in _SUMS)
    labels = Counter({name.removeprefix(_LABEL): round(count) for name, count in totals.items()})
    return Sums(documents, confidence, unknown, labels)


def _keys(store: Server) -> list[str]:
    return [store.keys.named(f"traffic:{part}") for part in ("filling", "recent", "earlier")]
