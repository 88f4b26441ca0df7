"""How the latest documents differ from those before them, under one model."""

import math
from collections import Counter

import msgspec

from tagtide.redis.server import Server
from tagtide.store.topics import Topics
from tagtide.store.traffic import Sums, read_traffic

_LABEL_SHIFT = 0.25
_CONFIDENCE_FALL = 0.10
_UNKNOWN_RISE = 0.10


class Traffic(msgspec.Struct, frozen=True):
    documents: int
    shares: dict[str, float]  # of each label; abstentions are the rest
    confidence: float  # the mean score
    unknown_words: float  # the mean share of a document's terms that the model does not know


class Drift(msgspec.Struct, frozen=True):
    recent: Traffic
    earlier: Traffic | None  # None until enough has been tagged to compare
    label_shift: float | None  # the share of documents that would have to change label to match
    warnings: list[str]


def read_drift(store: Server, topics: Topics) -> Drift | None:
    recent_sums, earlier_sums = read_traffic(store)
    if not recent_sums.documents:
        return None
    recent = _means(recent_sums, topics)
    if not earlier_sums.documents:
        return Drift(recent, None, None, [])
    earlier = _means(earlier_sums, topics)
    changes = {
        label: recent.shares.get(label, 0) - earlier.shares.get(label, 0)
        for label in recent.shares | earlier.shares
    }
    abstentions = -math.fsum(changes.values())
    shift = (math.fsum(map(abs, changes.values())) + abs(abstentions)) / 2
    warnings = []
    if shift >= _LABEL_SHIFT:
        label = max(changes, key=lambda label: abs(changes[label]))
        before, now = earlier.shares.get(label, 0), recent.shares.get(label, 0)
        warnings.append(f"label shares have shifted: {label} went from {before:.0%} to {now:.0%}")
    if earlier.confidence - recent.confidence >= _CONFIDENCE_FALL:
        warnings.append(f"confidence fell from {earlier.confidence:.0%} to {recent.confidence:.0%}")
    if recent.unknown_words - earlier.unknown_words >= _UNKNOWN_RISE:
        before, now = earlier.unknown_words, recent.unknown_words
        warnings.append(f"unknown words rose from {before:.0%} to {now:.0%}")
    return Drift(recent, earlier, shift, warnings)


def _means(sums: Sums, topics: Topics) -> Traffic:
    size = sums.documents
    counts: Counter[str] = Counter()
    for name, count in sums.labels.items():
        number = topics.find(name) if name else None  # it may have been renamed since
        counts[name if number is None else topics.path(number)] += count
    shares = {name: count / size for name, count in counts.most_common() if name and count}
    return Traffic(round(size), shares, sums.confidence / size, sums.unknown / size)
