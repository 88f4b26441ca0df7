"""Where learning stands, for `status` and metrics. It loads no model and no compiled code."""

import msgspec

from tagtide.evaluation.accuracy import MIN_AUDITS
from tagtide.monitoring.drift import Drift, read_drift
from tagtide.redis.server import Server
from tagtide.store.inputs import feedback_waits
from tagtide.store.labels import count_labels, topic_sizes
from tagtide.store.lease import is_leased
from tagtide.store.measures import read_measure
from tagtide.store.pool import pool_size
from tagtide.store.precision import chosen_precision
from tagtide.store.records import Round, decode
from tagtide.store.standing import Standing, read_standing
from tagtide.store.topics import read_topics
from tagtide.store.versions import get_version
from tagtide.transport.heartbeats import streams_served
from tagtide.transport.inspection import server_time


class Precision(msgspec.Struct, frozen=True):
    """What the daemon was asked to hold, and what that comes to under the live model."""

    wanted: float
    min_score: float | None  # None while no cut is shown to hold it
    coverage: float  # the share of the stream that gets a topic
    audits_needed: int


class LearningOverview(msgspec.Struct, frozen=True, kw_only=True):
    model: str  # the live version; empty if there is none
    model_age_seconds: float | None
    chain: str
    recipe: str
    accuracy: float | None  # on the stream, before any cut; None until audits measure it
    accuracy_interval: tuple[float, float] | None  # 95%
    audits: int
    audits_needed: int  # for a first figure
    precision: Precision | None
    held: bool
    human_labels: int
    topics: dict[str, int]
    withheld_topics: list[str]  # too few examples to publish
    teacher: str  # the one that the last round went by; empty if it needed none
    teacher_error: str
    model_labelled: int  # documents, by that teacher
    scarce_topics: list[str]  # it found little of these
    feedback_waiting: bool
    pool_documents: int
    pool_bytes: int
    retraining_now: bool
    retraining_step: str
    last_round: Round | None
    drift: Drift | None


def learning_overview(stream: Server) -> LearningOverview:
    store = stream.store
    running = is_leased(store)
    standing, topics, sizes = read_standing(store), read_topics(store), topic_sizes(store)
    running = running or is_leased(store)  # a round may have begun or ended meanwhile
    live, measure = get_version(store, standing.live), read_measure(store, standing.live)
    estimate, precision = measure.estimate, None
    if wanted := daemon_precision(stream) or chosen_precision(store):
        cut = measure.cut(wanted)
        threshold = cut.threshold if cut.threshold <= 1 else None
        precision = Precision(wanted, threshold, cut.coverage, cut.audits_needed)
    withheld = {*topics.paths(live.withheld)} - {*map(topics.path, live.topic_ids)} if live else ()
    teaching = (last := standing.finished_round) and last.teaching
    return LearningOverview(
        model=standing.live,
        model_age_seconds=max(0.0, server_time(store) - live.published_at) if live else None,
        chain=live.chain if live else "",
        recipe=live.recipe if live else "",
        accuracy=estimate.accuracy if estimate else None,
        accuracy_interval=(estimate.low, estimate.high) if estimate else None,
        audits=len(measure.audits),
        audits_needed=max(0, MIN_AUDITS - len(measure.audits)),
        precision=precision,
        held=standing.held,
        human_labels=count_labels(store, topics).total(),
        topics=sizes,
        withheld_topics=sorted(sizes.keys() & withheld),
        teacher=teaching.teacher if teaching else "",
        teacher_error=teaching.trouble if teaching else "",
        model_labelled=teaching.documents if teaching else 0,
        scarce_topics=sorted(set(map(topics.path, live.scarce)) - {""}) if live else [],
        feedback_waiting=feedback_waits(stream),
        pool_documents=pool_size(store),
        pool_bytes=standing.pool_bytes,
        retraining_now=running,
        retraining_step=standing.step * running,
        last_round=_last_round(standing, running),
        drift=read_drift(store, topics),
    )


def daemon_precision(stream: Server) -> float | None:
    """What the last daemon on this stream was asked to hold."""
    wanted: float | None = streams_served(stream).get(stream.keys.input, {}).get("precision")
    return wanted


def _last_round(standing: Standing, running: bool) -> Round | None:
    last = standing.finished_round
    if running or not standing.unfinished_round:
        return last
    abandoned = decode(standing.unfinished_round, Round)
    return last if last and last.id == abandoned.id else abandoned
