"""The changes that can be undone."""

from tagtide.errors import ConfigError
from tagtide.operations.labelling import measure_live, tags_following
from tagtide.operations.project import Project
from tagtide.store import labelling
from tagtide.store.ledger import Change, earlier_key, list_changes
from tagtide.store.records import whole_hash
from tagtide.store.standing import read_standing


def changes(project: Project) -> list[Change]:
    """Newest first."""
    read_standing(project.store)
    return list_changes(project.store)


def last_change(project: Project) -> Change:
    if not (kept := changes(project)):
        raise ConfigError(f"the project {project.name} has no change to undo")
    return kept[0]


def undo(project: Project, change_id: str) -> int:
    """Undo the last change. Returns how many labels stay, as people have changed them since."""
    with project.storing():
        if (change := last_change(project)).id != change_id:
            raise ConfigError(f"another change has come since ({change.what}); undo that first")
        with tags_following(
            project, list(map(int, whole_hash(project.store, earlier_key(change))))
        ):
            left = labelling.undo(project.store, change)
    measure_live(project)
    return left
