"""Choosing how many of the published tags must be right, and seeing what that costs."""

import msgspec

from tagtide.errors import ConfigError
from tagtide.monitoring.overview import Precision, daemon_precision
from tagtide.operations.project import Project
from tagtide.store.measures import read_measure
from tagtide.store.precision import chosen_precision, write_precision
from tagtide.store.standing import read_standing

_OFFERED = (0.7, 0.75, 0.8, 0.85, 0.9, 0.92, 0.95, 0.97, 0.98, 0.99)


class Choices(msgspec.Struct, frozen=True):
    chosen: float | None  # None publishes every tag
    overruled_by: float | None  # the daemon's own setting
    audits: int
    curve: list[Precision]


def choices(project: Project) -> Choices:
    store = project.store
    measure, chosen = read_measure(store, read_standing(store).live), chosen_precision(store)
    own, curve = daemon_precision(project.streams[0]), []
    for wanted in sorted({*_OFFERED, *filter(None, (chosen, own))}):
        cut = measure.cut(wanted)
        threshold = None if cut.audits_needed else cut.threshold
        curve.append(Precision(wanted, threshold, cut.coverage, cut.audits_needed))
    return Choices(chosen, own, len(measure.audits), curve)


def choose(project: Project, precision: float | None) -> Choices:
    """Running workers follow within a second."""
    if precision is not None and not 0 < precision < 1:
        raise ConfigError("a precision is between 0 and 1, such as 0.9")
    with project.storing():
        write_precision(project.store, precision)
    return choices(project)
