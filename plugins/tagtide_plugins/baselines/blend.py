"""Several classifiers as one."""

from copy import copy
from dataclasses import field
from typing import Annotated

import numpy as np
from msgspec import Meta

from tagtide.plugin import Array, Batch, Chain, Classifier, Examples, State
from tagtide_plugins.baselines.knn import Knn
from tagtide_plugins.baselines.sums import Centroid

_SAMPLE = 256


class Blend(Classifier):
    """A weighted sum of other classifiers' scores.

    With `rescale`, each member's scores are first divided by their usual spread, so that margins,
    cosines and probabilities count as `weights` say. With no weights, all count alike.
    """

    members: list[Classifier] = field(default_factory=lambda: [Knn(), Centroid()])
    weights: list[Annotated[float, Meta(ge=0, le=1e6)]] = field(default_factory=list)
    rescale: bool = True

    def check(self, chain: Chain) -> None:
        if not self.members:
            raise ValueError("members is empty; name the classifiers to blend")
        if self.weights and len(self.weights) != len(self.members):
            raise ValueError(
                f"it has {len(self.members)} members and {len(self.weights)} weights; "
                "give one weight for each member"
            )
        if self.weights and not any(self.weights):
            raise ValueError("every weight is 0; at least one member must count")

    @property
    def reads_text(self) -> bool:
        return any(member.reads_text for member in self.members)

    def fit(self, examples: Examples) -> State:
        states = [copy(member).fit(examples) for member in self.members]
        weights = np.array(self.weights or [1 / len(states)] * len(states))
        if self.rescale:
            rows = np.random.default_rng(examples.seed).permutation(len(examples))[:_SAMPLE]
            sample = examples.take(rows)
            for number, member in enumerate(self._ready(states)):
                weights[number] /= member.score(sample).std(axis=1).mean() or 1
        return {"members": states, "weights": weights}

    def load(self, state: State) -> None:
        self._weighted = list(zip(state["weights"], self._ready(state["members"]), strict=True))

    def score(self, batch: Batch) -> Array:
        return np.asarray(sum(weight * member.score(batch) for weight, member in self._weighted))

    def _ready(self, states: list[State]) -> list[Classifier]:
        return [member.loaded(state) for member, state in zip(self.members, states, strict=True)]
