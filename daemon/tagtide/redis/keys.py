"""The names of the keys: those of a project on one stream, and those of the project's store."""

import re
from dataclasses import dataclass

_HASH_TAG = re.compile(r"[^{]*\{[^}]+\}")


@dataclass(frozen=True)
class Keys:
    """Every key hashes to the input's Cluster slot, so one script can reach them all."""

    input: str
    project: str = ""  # empty for the project that goes by the stream's name

    def __post_init__(self) -> None:
        if self.project == self.input:
            object.__setattr__(self, "project", "")

    @property
    def store(self) -> "Keys":
        """Where the project learns, whichever of its streams these keys are of."""
        return Keys(self.project or self.input)

    def named(self, suffix: str) -> str:
        prefix = self.input if _HASH_TAG.match(self.input) else f"{{{self.input}}}"
        return ":".join(filter(None, (prefix, self.project, suffix)))

    @property
    def group(self) -> str:
        return f"tagtide:{self.project}" if self.project else "tagtide"

    @property
    def labels(self) -> str:
        return self.named("labels")

    @property
    def revisions(self) -> str:
        return self.named("revisions")

    @property
    def revised(self) -> str:
        """Finds a source's latest revision."""
        return self.named("revised")

    @property
    def feedback(self) -> str:
        return self.named("feedback")

    @property
    def dead(self) -> str:
        return self.named("dead")
