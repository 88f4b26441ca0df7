"""A project at a glance."""

from tagtide.monitoring.status import Status, gather_status
from tagtide.operations.project import Project


def status(project: Project) -> Status:
    return gather_status(project.streams[0], project.settings)


def can_train(project: Project) -> bool:
    from tagtide.retraining.readiness import obstacle  # it loads compiled code

    return obstacle(project.streams) is None
