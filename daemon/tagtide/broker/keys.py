"""The names of one stream's keys."""

import re
from dataclasses import dataclass

GROUP = "tagtide"

_HASH_TAG = re.compile(r"[^{]*\{[^}]+\}")


@dataclass(frozen=True)
class Keys:
    """Every key hashes to the input's Cluster slot, so one script can reach them all."""

    input: str

    def named(self, suffix: str) -> str:
        prefix = self.input if _HASH_TAG.match(self.input) else f"{{{self.input}}}"
        return f"{prefix}:{suffix}"

    @property
    def labels(self) -> str:
        return self.named("labels")

    @property
    def feedback(self) -> str:
        return self.named("feedback")

    @property
    def dead(self) -> str:
        return self.named("dead")
