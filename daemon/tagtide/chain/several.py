"""The decision where a document may have several topics: each has a probability of its own."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from tagtide.chain.decision import Decision, Evidence, Outlets
from tagtide.chain.predictions import LOW_SCORE, NO_TOPIC, UNSURE, Chosen, Predictions
from tagtide.compiled.arrays import Array
from tagtide.compiled.kernels import kernel

_SUREST, _BEHIND = 30.0, 0.1  # as logits


class Scale(NamedTuple):
    """How a row of scores is made comparable with the next: (score − mean) / spread ** damping."""

    centred: bool = False
    damping: float = 0.0

    def apply(self, scores: Array) -> Array:
        return _scaled(scores, self.centred, self.damping)


class Chances(NamedTuple):
    """logit = slopes · (the class's score, the best other score) + the class's prior.

    Both arrays have a row for the class that scores highest, and one for the rest.
    """

    centred: bool
    damping: float
    slopes: Array
    priors: Array

    def probabilities(self, scores: Array) -> Array:
        scaled = Scale(self.centred, self.damping).apply(scores)
        if self.priors.shape != (2, scores.shape[1]) or self.slopes.shape != (2, 2):
            raise ValueError("the decision does not match the classes")
        against = np.exp(_logits_against(scaled, self.slopes, self.priors))
        against += 1
        return np.reciprocal(against, out=against)


@dataclass(frozen=True, kw_only=True, eq=False)
class SeveralTopics(Decision):
    """The likeliest class wins, and with it every topic that is likely enough."""

    kind: ClassVar[str] = "several topics"
    chances: Chances
    needed: Array  # the probability at which each class joins the winner; `(none)` has infinity

    def decide(
        self, scores: Array, evidence: Evidence, outlets: Outlets, min_score: float
    ) -> Predictions:
        by_class, (numbers, topics, tree) = (
            self.chances.probabilities(self.shifted(scores)),
            outlets,
        )
        needed = np.maximum(self._needed_by_node(outlets), min_score)
        merged, none, firsts = _merged(by_class, evidence.verdicts, self.needed, numbers, topics)
        chosen = Chosen(*tree.deepest(merged, firsts, max(self.cut, min_score), needed), none)

        highest = merged.max(axis=1, initial=0)
        best = np.where(highest < min_score, LOW_SCORE, UNSURE).astype(np.int32)
        best = np.where(firsts < 0, firsts, best)
        found = Predictions(best, highest, merged, evidence.unknown_share, tree.ancestors, chosen)
        return found.led_by(*chosen[:3])

    def _needed_by_node(self, outlets: Outlets) -> Array:
        numbers, topics, tree = outlets
        needed, kept = np.full(len(tree.parents), np.inf, np.float32), numbers < topics
        np.minimum.at(needed, numbers[kept], self.needed[kept])
        if not self.bar:
            return needed
        return np.where(tree.has_children, self.bar, np.maximum(needed, self.bar))


@kernel
def _scaled(scores: Array, centred: bool, damping: float) -> Array:
    if not centred:
        return scores
    scaled, classes = np.empty_like(scores), np.uintp(scores.shape[1])
    for row in range(len(scores)):
        total, squares = 0.0, 0.0
        for column in range(classes):
            total += scores[row, column]
            squares += np.float64(scores[row, column]) ** 2
        mean = total / classes
        factor = np.float32(max(squares / classes - mean**2, 1e-12) ** (-damping / 2))
        for column in range(classes):
            scaled[row, column] = (scores[row, column] - np.float32(mean)) * factor
    return scaled


@kernel
def _logits_against(scores: Array, slopes: Array, priors: Array) -> Array:
    against, classes = np.empty_like(scores), np.uintp(scores.shape[1])
    limit = np.float32(_SUREST)
    for row in range(len(scores)):
        winner, highest, second = 0, scores[row, 0], np.float32(-np.inf)
        for column in range(1, scores.shape[1]):
            score = scores[row, np.uintp(column)]
            second = max(second, min(score, highest))
            winner, highest = (column, score) if score > highest else (winner, highest)
        lead = slopes[0, 0] * highest + slopes[0, 1] * second
        slope, shift = slopes[1, 0], slopes[1, 1] * highest
        for column in range(classes):
            logit = slope * scores[row, column] + shift + priors[1, column]
            # No class is as likely as it would be in the lead, whatever a few labels suggest.
            logit = min(logit, lead + priors[0, column] - np.float32(_BEHIND))
            against[row, column] = -min(max(logit, -limit), limit)
        against[row, winner] = -min(max(lead + priors[0, winner], -limit), limit)
    return against


@kernel
def _merged(
    by_class: Array, verdicts: Array, needed: Array, outlets: Array, topics: int
) -> tuple[Array, Array, Array]:
    """Each topic's probability, that of none, and the likeliest topic or why there is none."""
    merged, firsts = np.zeros((len(by_class), topics), np.float32), verdicts.copy()
    none = (verdicts == NO_TOPIC).astype(np.float32)
    for row in np.flatnonzero(verdicts == 0):
        winner, highest, has_topic = 0, np.float32(0), False
        for column in range(len(outlets)):
            chance, topic = by_class[row, column], np.uint32(outlets[column])
            winner, highest = (column, chance) if chance > highest else (winner, highest)
            if topic == topics:
                none[row] = min(none[row] + chance, 1)
            else:
                merged[row, topic] = min(merged[row, topic] + chance, 1)
                has_topic |= chance >= needed[column]
        # A topic that was removed leaves the document its others.
        stands = outlets[winner] < topics or (has_topic and np.isfinite(needed[winner]))
        firsts[row] = merged[row].argmax() if stands else NO_TOPIC
    return merged, none, firsts
