"""The precision that people chose for a project. A daemon's own setting overrules it."""

import secrets

from tagtide.redis.server import Server
from tagtide.store.records import STANDING
from tagtide.store.transaction import Transaction


def chosen_precision(store: Server) -> float | None:
    return float(store.call("HGET", store.keys.named(STANDING), "precision") or 0) or None


def write_precision(store: Server, precision: float | None) -> None:
    # Workers work their cut out again whenever `measured` changes.
    fields = "precision", precision or "", "measured", secrets.token_hex(4)
    Transaction(store).do("HSET", STANDING, *fields).commit()
