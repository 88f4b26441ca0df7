"""Models, the precision, and following long work."""

import asyncio
import time
from typing import Annotated, TypedDict

from msgspec import Meta

from tagtide.errors import TagtideError
from tagtide.operations import models, precision
from tagtide.operations.models import ModelInfo
from tagtide.operations.precision import Choices
from tagtide.store.records import Round
from tagtide.web.api.paging import Paged, page_of
from tagtide.web.desk import Desk
from tagtide.web.jobs import JobReport
from tagtide.web.routing import Download, Endpoints, Limit, Name, Offset, Phrase
from tagtide.web.wording import Words

api = Endpoints("/v1")

Seconds = Annotated[float, Meta(ge=0, le=60)]
_POLL_SECONDS = 0.05


class Held(TypedDict):
    version: str


class Released(TypedDict):
    was_held: bool


class Dropped(TypedDict):
    versions: list[str]


@api("GET", "/models")
def list_models(desk: Desk, offset: Offset = 0, limit: Limit = 100) -> Paged[ModelInfo]:
    """The stored models, newest first."""
    return page_of(models.list_models(desk.project), offset, limit)


@api("POST", "/models/retrain", is_job=True)
def retrain(desk: Desk) -> Round:
    """Run a round of retraining, with the project's own chain."""
    result = models.retrain(desk.project)
    if result.outcome == "failed":
        raise TagtideError(f"retraining failed: {result.reason}")
    return result


@api("POST", "/models/rollback")
def roll_back(desk: Desk, version: Phrase = "") -> Held:
    """Go back to a version, by default the one before, and hold it."""
    return {"version": models.roll_back(desk.project, version)}


@api("POST", "/models/release")
def release(desk: Desk) -> Released:
    """End a rollback, so that retraining may replace the live model."""
    return {"was_held": models.release(desk.project)}


@api("POST", "/models/drop", is_job=True)
def drop_models(desk: Desk, versions: Annotated[list[Name], Meta(max_length=100)]) -> Dropped:
    """Remove stored models, other than the live one."""
    return {"versions": models.drop(desk.project, versions)}


@api("GET", "/models/export")
def export_model(desk: Desk, version: Phrase = "") -> Download:
    """A model's file, by default the live one's."""
    name, data = models.model_file(desk.project, version)
    return Download(f"{name}.model", data)


@api("GET", "/precision")
def get_precision(desk: Desk) -> Choices:
    """The project's precision, and how much of the stream each would publish."""
    return precision.choices(desk.project)


@api("POST", "/precision")
def choose_precision(desk: Desk, wanted: float | None) -> Choices:
    """Choose the project's precision, or with null publish every tag."""
    return precision.choose(desk.project, wanted)


@api("GET", "/jobs/{id}")
async def get_job(desk: Desk, words: Words, id: Name, wait: Seconds = 0) -> JobReport:
    """How long work is going. `wait` holds the answer for up to so many seconds, until it ends."""
    job, deadline = desk.jobs.find(id), time.monotonic() + wait
    while not job.ended and time.monotonic() < deadline:
        await asyncio.sleep(_POLL_SECONDS)
    return job.report(words)
