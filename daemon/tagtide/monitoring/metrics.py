"""The page that Prometheus scrapes: this daemon's workers summed, then its stream's status."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, product

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from tagtide.monitoring.health import count_running, daemon_health, models_served
from tagtide.monitoring.status import Status
from tagtide.redis.keys import Keys
from tagtide.runtime.vitals import BUCKETS, Vitals


def render_metrics(
    streams: Sequence[Keys], workers: Sequence[Vitals], status: Status | None
) -> bytes:
    """`status` is None when the server does not answer."""
    return generate_latest(_Page(streams, workers, status))


@dataclass
class _Page(Collector):
    streams: Sequence[Keys]
    workers: Sequence[Vitals]
    status: Status | None

    def collect(self) -> Iterator[Metric]:
        metrics = [
            *_of_workers(self.workers),
            _gauge("server_up", "1 if the server answered this scrape.", self.status is not None),
        ]
        if self.status:
            metrics += [*_of_stream(self.status), *_of_learning(self.status)]
        project = max(keys.project for keys in self.streams)
        for metric in metrics:
            for sample in metric.samples:
                sample.labels.setdefault("stream", ",".join(keys.input for keys in self.streams))
                sample.labels.update({"project": project} if project else {})
            yield metric


def _of_workers(workers: Sequence[Vitals]) -> Iterator[Metric]:
    def counter(name: str, meaning: str, field: str) -> Metric:
        total = sum(getattr(worker, field) for worker in workers)
        return CounterMetricFamily(f"tagtide_{name}", meaning, total)

    yield counter("labels", "Labels published, abstentions included.", "labels")
    yield counter("abstentions", "Empty labels published.", "abstained")
    yield counter("dead_letters", "Dead letters published.", "dead")
    yield counter("worker_restarts", "Workers replaced after dying or hanging.", "restarts")
    yield _latency(workers)
    yield _gauge("workers", "This daemon's running workers.", count_running(workers))
    yield _gauge("healthy", "1 if /health answers 200.", daemon_health(workers).is_healthy)
    served = dict.fromkeys(models_served(workers), 1)
    yield _gauges("model_info", "1 for each version being served.", "model", served)


def _latency(workers: Sequence[Vitals]) -> Metric:
    bounds = [*(str(float(bound)) for bound in BUCKETS), "+Inf"]
    counts = [sum(worker.waits[place] for worker in workers) for place in range(len(bounds))]
    return HistogramMetricFamily(
        "tagtide_latency_seconds",
        "From XADD to label. A batch counts as its oldest entry.",
        buckets=list(zip(bounds, accumulate(counts), strict=True)),
        sum_value=sum(worker.waited for worker in workers),
    )


def _of_stream(status: Status) -> Iterator[Metric]:
    for name, meaning in (
        ("backlog", "Entries unread or pending."),
        ("pending", "Entries read and not yet committed."),
        ("backlog_age_seconds", "The oldest one's wait."),
    ):
        values = {each.stream: getattr(each, name) for each in status.streams}
        yield _gauges(name, meaning, "stream", values)
    sizes = GaugeMetricFamily(
        "tagtide_stream_entries", "Entries that each stream holds.", labels=["stream", "kind"]
    )
    for each, kind in product(status.streams, ("input", "labels", "dead", "revisions")):
        sizes.add_metric([each.stream, kind], getattr(each, kind))
    yield sizes
    raised = {kind: int(bool(warning)) for kind, warning in status.warnings.items()}
    yield _gauges("warning", "1 for each warning that `tagtide status` gives.", "kind", raised)


def _of_learning(status: Status) -> Iterator[Metric]:
    learning, last = status.learning, status.learning.last_round
    yield _gauge("model_age_seconds", "Since it went live.", learning.model_age_seconds)
    low, high = learning.accuracy_interval or (None, None)
    yield _gauge("accuracy", "On the stream, as audits measure it.", learning.accuracy)
    yield _gauge("accuracy_low", "The low end of its 95% interval.", low)
    yield _gauge("accuracy_high", "The high end of its 95% interval.", high)
    yield _gauge("audits", "The audits that measure the live model.", learning.audits)
    coverage = learning.precision.coverage if learning.precision else None
    yield _gauge("coverage", "The share of the stream that gets a topic at `precision`.", coverage)
    yield _gauge("withheld_topics", "Too few examples to publish.", len(learning.withheld_topics))
    yield _gauge("human_labels", "Documents that people have labelled.", learning.human_labels)
    yield _gauge("pool_documents", "Unlabeled documents kept.", learning.pool_documents)
    yield _gauge("retraining_running", "1 during a round.", learning.retraining_now)
    failed = last is not None and last.outcome == "failed"
    yield _gauge("retraining_failed", "1 if the last round failed.", failed)
    took, ago = (last.seconds, status.time - last.finished_at) if last else (None, None)
    yield _gauge("retraining_duration_seconds", "How long the last round took.", took)
    yield _gauge("retraining_age_seconds", "Since the last round ended.", ago)


def _gauge(name: str, meaning: str, value: float | None) -> Metric:
    """With no sample if there is no value."""
    return GaugeMetricFamily(f"tagtide_{name}", meaning, value)


def _gauges(name: str, meaning: str, label: str, values: dict[str, int]) -> Metric:
    metric = GaugeMetricFamily(f"tagtide_{name}", meaning, labels=[label])
    for key, value in values.items():
        metric.add_metric([key], value)
    return metric
