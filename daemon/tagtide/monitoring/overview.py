"""Where learning stands, for `status` and metrics. It loads no model and no compiled code."""

import math

import msgspec

from tagtide.redis.server import Server
from tagtide.store.lease import is_leased
from tagtide.store.standing import (
    Round,
    Standing,
    decode,
    pool_key,
    read_standing,
    topic_sizes,
)
from tagtide.store.traffic import Sums, read_traffic
from tagtide.store.versions import get_version
from tagtide.transport.inspection import server_time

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


class LearningOverview(msgspec.Struct, frozen=True, kw_only=True):
    model: str  # the live version; empty if there is none
    model_age_seconds: float | None
    chain: str
    recipe: str
    accuracy: float | None
    held: bool
    human_labels: int
    topics: dict[str, int]
    feedback_waiting: bool
    pool_documents: int
    pool_bytes: int
    retraining_now: bool
    last_round: Round | None
    drift: Drift | None


def learning_overview(server: Server) -> LearningOverview:
    running = is_leased(server)
    state, topics = read_standing(server), topic_sizes(server)
    running = running or is_leased(server)  # a round may have begun or ended meanwhile
    live = get_version(server, state.live)
    waiting = server.call("XRANGE", server.keys.feedback, f"({state.feedback}", "+", "COUNT", 1)
    return LearningOverview(
        model=state.live,
        model_age_seconds=max(0.0, server_time(server) - live.published_at) if live else None,
        chain=live.chain if live else "",
        recipe=live.recipe if live else "",
        accuracy=live.accuracy if live else None,
        held=state.held,
        human_labels=sum(topics.values()),
        topics=topics,
        feedback_waiting=bool(waiting),
        pool_documents=server.call("HLEN", pool_key(server)),
        pool_bytes=state.pool_bytes,
        retraining_now=running,
        last_round=_last_round(state, running),
        drift=_drift(*read_traffic(server)),
    )


def _last_round(state: Standing, running: bool) -> Round | None:
    last = state.finished_round
    if running or not state.unfinished_round:
        return last
    abandoned = decode(state.unfinished_round, Round)
    return last if last and last.id == abandoned.id else abandoned


def _drift(recent_sums: Sums, earlier_sums: Sums) -> Drift | None:
    if not recent_sums.documents:
        return None
    recent = _means(recent_sums)
    if not earlier_sums.documents:
        return Drift(recent, None, None, [])
    earlier = _means(earlier_sums)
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


def _means(sums: Sums) -> Traffic:
    size = sums.documents
    shares = {label: count / size for label, count in sums.labels.most_common() if label and count}
    return Traffic(round(size), shares, sums.confidence / size, sums.unknown / size)
