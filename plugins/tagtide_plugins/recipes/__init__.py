"""Recipes for learning from unlabeled documents, with any chain."""

from tagtide.plugin import Stage, hookimpl
from tagtide_plugins.recipes.em import Em
from tagtide_plugins.recipes.guided import Guided
from tagtide_plugins.recipes.self_training import SelfTraining


@hookimpl
def register_stages() -> dict[str, type[Stage]]:
    return {"em": Em, "self-training": SelfTraining, "guided": Guided}
