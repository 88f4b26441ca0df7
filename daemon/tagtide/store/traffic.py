"""Sums over what was tagged lately and before that, from all workers, to show drift."""

from collections import Counter
from dataclasses import dataclass, field

from tagtide.redis.scripts import script
from tagtide.redis.server import Server
from tagtide.store.standing import text_pairs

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


def add_traffic(server: Server, sums: Sums) -> None:
    fields = {name: getattr(sums, name) for name in _SUMS}
    fields |= {_LABEL + label: count for label, count in sums.labels.items()}
    values = [value for pair in fields.items() for value in pair]
    server.call("EVAL", script("traffic"), 3, *_keys(server), WINDOW, _MEMORY, *values)


def read_traffic(server: Server) -> tuple[Sums, Sums]:
    """The recent documents, and the earlier ones."""
    filling, recent, earlier = _keys(server)
    return _read(server, filling, recent), _read(server, earlier)


def _read(server: Server, *keys: str) -> Sums:
    totals: dict[str, float] = {}
    for key in keys:
        for name, value in text_pairs(server.call("HGETALL", key)).items():
            totals[name] = totals.get(name, 0) + float(value)
    documents, confidence, unknown = (totals.pop(name, 0) for name in _SUMS)
    labels = Counter({name.removeprefix(_LABEL): round(count) for name, count in totals.items()})
    return Sums(documents, confidence, unknown, labels)


def _keys(server: Server) -> list[str]:
    return [server.keys.named(f"traffic:{part}") for part in ("filling", "recent", "earlier")]
