"""What the audits say of each stored model."""

import secrets

import msgspec

from tagtide.evaluation.accuracy import Estimate, estimate_accuracy
from tagtide.evaluation.precision import FOLDED_CONFIDENCE, LIVE_CONFIDENCE, Cut, cut_for
from tagtide.evaluation.verdicts import Profile, Verdict
from tagtide.redis.server import Server
from tagtide.store.records import STANDING, decode
from tagtide.store.transaction import Transaction
from tagtide.store.versions import MEASURES


class Measure(msgspec.Struct, frozen=True):
    audits: list[Verdict] = []
    stream: Profile | None = None
    recent: int = 0  # how many of the audits were drawn from the stream as it is now
    folded: int = 0  # how many the model has learned, so that a fold answered for it

    @property
    def estimate(self) -> Estimate | None:
        return estimate_accuracy(self.audits, self.stream, self.folded)

    def cut(self, precision: float) -> Cut:
        confidence = FOLDED_CONFIDENCE if 2 * self.folded > len(self.audits) else LIVE_CONFIDENCE
        return cut_for(precision, self.audits, self.stream, confidence)


def read_measure(store: Server, version: str) -> Measure:
    record = store.call("HGET", store.keys.named(MEASURES), version)
    return decode(record, Measure) if record else Measure()


def write_measure(store: Server, version: str, measure: Measure) -> None:
    writes = Transaction(store).do("HSET", MEASURES, version, msgspec.json.encode(measure))
    writes.do("HSET", STANDING, "measured", secrets.token_hex(4)).commit()
