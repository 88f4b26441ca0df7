"""The stages of the `default` chain."""

from tagtide.plugin import Stage, hookimpl
from tagtide_plugins.default.entropy import Entropy, Informative
from tagtide_plugins.default.linear_svm import LinearSvm


@hookimpl
def register_stages() -> dict[str, type[Stage]]:
    return {"informative": Informative, "entropy": Entropy, "linear-svm": LinearSvm}
