"""Brings the kept archive up to date: tags it again, and publishes what changed as revisions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import repeat

import msgspec

from tagtide.chain.model import Model
from tagtide.chain.probe import check_model
from tagtide.errors import ConfigError
from tagtide.evaluation.precision import NEVER
from tagtide.operations.project import Project
from tagtide.progress import track
from tagtide.redis.server import Server
from tagtide.runtime.settings import Settings
from tagtide.runtime.values import parse_duration
from tagtide.transport.archive import Bookmark, open_bookmark, pages
from tagtide.transport.delivery import Delivery
from tagtide.transport.heartbeats import streams_served
from tagtide.transport.inspection import inspect_stream, server_time
from tagtide.transport.streams import sample_documents
from tagtide.worker.blame import Inquiry
from tagtide.worker.corrections import Corrections
from tagtide.worker.fixed import fixed_model
from tagtide.worker.serving import LiveModel
from tagtide.worker.tagger import Tagger

_TO_A_STEP = 100  # documents, in the progress bar


@dataclass
class Retagged:
    stream: str
    model: str
    documents: int = 0
    revisions: int = 0
    failed: int = 0  # these keep the tags that they had
    resumed_after: int = 0  # tags that a run which was stopped had got through


def retag(project: Project, since: str = "") -> list[Retagged]:
    """`since` is a time, an entry's ID, or a duration before now."""
    start = _milliseconds(since, project.streams[0]) if since else 0
    return [_retag(stream, _as_served(project, stream), start) for stream in project.streams]


def _retag(stream: Server, settings: Settings, since: int) -> Retagged:
    models = fixed_model(settings) if settings.model else LiveModel(stream, settings)
    if not (model := models.current()):
        raise ConfigError("there is no live model to tag with, and no --model was given", "learn")
    check_model(model)
    if model.decision.cut >= NEVER:
        raise ConfigError(
            "too few audits show that the precision holds, so every tag would be revised to "
            "unsure; label more audits first, or choose a lower precision",
            "status",
        )
    job = repr((model.version, model.labels, model.decision.cut, settings.manner))
    bookmark = open_bookmark(stream, job, since)
    result = Retagged(stream.keys.input, model.version, resumed_after=bookmark.walked)
    left = inspect_stream(stream, stream.keys.labels).length - bookmark.walked
    steps = _work(stream, settings, model, bookmark, result)
    for _ in track(steps, f"Tagging {stream.keys.input} again", max(left, 0) // _TO_A_STEP):
        pass
    return result


def _work(
    stream: Server, settings: Settings, model: Model, bookmark: Bookmark, result: Retagged
) -> Iterator[None]:
    layout = settings.layout
    inquiry = Inquiry(partial(sample_documents, stream, layout))
    tagger = Tagger(inquiry, settings.min_score, settings.top)
    corrections = Corrections(stream, layout)
    for page in pages(stream, bookmark, settings.batch_size, settings.batch_bytes):
        tagged = tagger.tag(model, Delivery.of(page.entries, layout))
        corrections.tick()  # after the page was read, so it knows of every revision in it
        corrections.amend(tagged)
        result.revisions += page.publish_changes(stream, tagged)
        result.failed += len(tagged.batch.dead)
        shown = result.documents // _TO_A_STEP
        result.documents += len(tagged.labels)
        yield from repeat(None, result.documents // _TO_A_STEP - shown)


def _as_served(project: Project, stream: Server) -> Settings:
    """What this command was not told is as the stream's last daemon had it."""
    own, unset = project.settings, Settings().manner
    layout = project.layout  # all that a daemon of the first release recorded
    served = {f"{part}_field": getattr(layout, part) for part in ("id", "title", "text", "html")}
    served |= {"json_field": layout.json, "encoding": layout.encoding, "copy_fields": layout.copied}
    served |= streams_served(stream).get(stream.keys.input, {})
    taken = {n: served[n] for n, value in own.manner.items() if value == unset[n] and n in served}
    copied = tuple(taken.pop("copy_fields", own.copy_fields))
    return msgspec.structs.replace(own, copy_fields=copied, **taken)


def _milliseconds(since: str, server: Server) -> int:
    if entry := re.fullmatch(r"(\d{12,15})(-\d+)?", since):
        return int(entry[1])
    if re.fullmatch(r"\d{9,11}(\.\d+)?", since):  # Unix time
        return int(float(since) * 1000)
    try:
        ago = parse_duration(since)
        at = datetime.fromisoformat(since).timestamp() if ago is None else server_time(server) - ago
    except (ValueError, OverflowError):
        raise ConfigError(
            f"--since cannot read {since[:40]!r}; give a duration such as 2d, a time such as "
            "2026-01-31 or 2026-01-31T08:00+08:00, or an entry's ID"
        ) from None
    return max(0, int(at * 1000))
