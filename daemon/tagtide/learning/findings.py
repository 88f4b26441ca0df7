"""What a user should know of a teacher's work in a round."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tagtide.chain.model import Model
from tagtide.chain.predictions import NO_TOPIC
from tagtide.chain.topics import TopicRow
from tagtide.learning.consulting import USUAL_TEACHER
from tagtide.learning.key_terms import key_terms
from tagtide.learning.tutoring import Tutored
from tagtide.text.spans import normalize

_FEWEST_FOUND = 10
_LEAST_FOUND = 0.05  # of an equal share of what the teacher found
_SUGGESTED = 8
_SHOWN = 10


@dataclass(frozen=True)
class Findings:
    teacher: str
    documents: int  # that it labelled
    trouble: str
    scarce: list[str]  # the barely labelled topics that it found little of
    bare: int  # how many of the barely labelled have no keywords, where the teacher needs them
    none_share: float  # of the pool, by a new model
    keywords: dict[str, list[str]]  # more for each topic, if there is a new model

    def remarks(self) -> list[str]:
        scarce = ", ".join(self.scarce[:_SHOWN]) + "…" * (len(self.scarce) > _SHOWN)
        more = [f"{name}: {'; '.join(words)}" for name, words in self.keywords.items() if words]
        return [
            f"the teacher {self.teacher} labelled {self.documents:,} documents",
            *[self.trouble] * bool(self.trouble),
            *[f"it found little of {scarce}; add keywords, or labels"] * bool(scarce),
            *[f"{self.bare:,} of the topics have no keywords; about five each help a lot"]
            * bool(self.bare),
            *(f"suggested keywords for {line}" for line in more[: 2 * _SHOWN]),
        ]


def findings(tutored: Tutored, lacking: Sequence[TopicRow], model: Model | None) -> Findings:
    advice, pool = tutored.advice, tutored.pool
    beliefs = advice.beliefs[pool.rows]
    sizes = np.bincount(beliefs[beliefs.any(axis=1)].argmax(axis=1), minlength=len(advice.names))
    enough = max(_FEWEST_FOUND, _LEAST_FOUND * sizes[:-1].mean())
    found = dict(zip(advice.names, sizes, strict=True))
    scarce = [topic.name for topic in lacking if found[topic.name] < enough]
    keywords, none_share = {}, 0.0
    if model and len(pool):
        best = model.predict(pool.documents).best
        members, none_share = (
            best[:, None] == np.arange(len(model.labels)),
            float(np.mean(best == NO_TOPIC)),
        )
        known = set(normalize([word for topic in advice.topics for word in topic.words])) - {""}
        vocabulary = pool.counted.labelled.vocabulary
        terms = key_terms(pool.counts.matrix, vocabulary, members, _SUGGESTED, known)
        keywords = dict(zip(model.labels, terms, strict=True))
    bare = sum(not topic.keywords for topic in lacking) * (advice.teacher == USUAL_TEACHER)
    return Findings(
        advice.teacher, int(sizes.sum()), advice.trouble, scarce, bare, none_share, keywords
    )
