"""Retraining, and the stored models."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import msgspec

from tagtide.operations.project import Project
from tagtide.store import versions
from tagtide.store.blobs import read_blob
from tagtide.store.lease import leased
from tagtide.store.measures import read_measure
from tagtide.store.records import CandidateScore, Round
from tagtide.store.standing import read_standing, remember
from tagtide.store.topics import read_topics

if TYPE_CHECKING:  # listing the models loads no compiled code
    from tagtide.chain.model import Model

Waiting = Callable[[], None]  # called if a round is running, and has to end first


class ModelInfo(msgspec.Struct, frozen=True, kw_only=True):
    version: str
    number: int
    live: bool
    held: bool
    replaced: str
    published_at: float
    chain: str
    recipe: str
    accuracy: float | None  # on the stream, when it was last live; None unless audits measured it
    accuracy_interval: tuple[float, float] | None
    audits: int
    held_out: float | None
    reason: str
    candidates: list[CandidateScore]
    topics: list[str]
    human_labels: int
    unlabeled: int
    bytes: int


def list_models(project: Project) -> list[ModelInfo]:
    """Newest first."""
    standing = read_standing(project.store)

    def info(version: versions.Version) -> ModelInfo:
        measure = read_measure(project.store, version.version)
        estimate, live = measure.estimate, version.version == standing.live
        return msgspec.convert(
            msgspec.to_builtins(version)
            | {"live": live, "held": live and standing.held, "bytes": version.model.size}
            | {"accuracy": estimate and estimate.accuracy, "audits": len(measure.audits)}
            | {"accuracy_interval": estimate and (estimate.low, estimate.high)},
            ModelInfo,
        )

    return list(map(info, versions.list_versions(project.store)))


def retrain(project: Project, chain: str | None = None, waiting: Waiting = lambda: None) -> Round:
    """`chain` becomes the project's if its model wins. Without it, the daemon's beats settings."""
    from tagtide.retraining.chains import chain_record
    from tagtide.retraining.process import retrain_now
    from tagtide.retraining.readiness import obstacle
    from tagtide.retraining.teachers import teacher_record

    project.catch_up()
    if lack := obstacle(project.streams):
        raise lack
    store, before, result = project.store, read_standing(project.store).chain, None
    if chain := chain or (project.settings.chain if before is None else None):
        remember(store, "chain", chain_record(chain))
    if project.settings.teacher:
        remember(store, "teacher", teacher_record(project.settings.teacher))
    try:
        result = retrain_now(store, msgspec.structs.replace(project.settings, teacher=""), waiting)
    finally:
        if chain and (result is None or result.outcome == "failed"):
            remember(store, "chain", before or "")
    return result


def roll_back(project: Project, prefix: str = "") -> str:
    from tagtide.operations.labelling import measure_live

    held = versions.roll_back(project.store, prefix)
    measure_live(project)
    return held


def release(project: Project) -> bool:
    return versions.release(project.store)


def drop(project: Project, prefixes: Sequence[str], waiting: Waiting = lambda: None) -> list[str]:
    with leased(project.store, waiting) as lease:
        names = [versions.find_version(project.store, prefix).version for prefix in prefixes]
        versions.drop(lease, names)
    return names


def model_file(project: Project, prefix: str = "") -> tuple[str, bytes]:
    """A version, by default the live one, and its file, with the topics' names of today."""
    version, topics = versions.find_version(project.store, prefix), read_topics(project.store)
    if list(map(topics.path, version.topic_ids)) == version.topics:
        return version.version, read_blob(project.store, version.model)
    return version.version, _opened(project, version).to_bytes()


def live_model(project: Project) -> "Model | None":
    version = versions.get_version(project.store, read_standing(project.store).live)
    return _opened(project, version) if version else None


def _opened(project: Project, version: versions.Version) -> "Model":
    from tagtide.store.models import load_version, named_as_today

    return named_as_today(load_version(project.store, version), version, read_topics(project.store))
