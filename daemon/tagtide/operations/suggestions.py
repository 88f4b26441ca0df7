"""What the stream holds beyond the topics."""

from tagtide.chain.topics import NONE
from tagtide.errors import ConfigError
from tagtide.learning.grouping import Group, find_groups
from tagtide.operations.models import live_model
from tagtide.operations.project import Project
from tagtide.retraining.readiness import fill_pool
from tagtide.store.labels import read_labels
from tagtide.store.pool import pool_size, read_pool

__all__ = ["Group", "suggest_topics"]


def suggest_topics(project: Project, count: int = 10) -> list[Group]:
    project.catch_up()
    store, model = project.store, live_model(project)
    if model is None:
        raise ConfigError(f"the project {project.name} has no model yet", "retrain")
    if not pool_size(store):
        fill_pool(project.streams, project.settings)
    labels, pool = read_labels(store), read_pool(store)
    labelled = {key: each for key, each in labels.documents.items() if each.label != NONE}
    others = [each for key, each in (labels.documents | pool).items() if key not in labelled]
    topics = list(labels.topics.rows().values())
    return find_groups(model, topics, list(labelled.values()), others)[:count]
