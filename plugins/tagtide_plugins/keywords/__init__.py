"""The `keywords` teacher: a document is probably about the topic whose words it mentions."""

from collections.abc import Sequence

import numpy as np

from tagtide.plugin import (
    Array,
    Brief,
    Stage,
    Teacher,
    count_mentions,
    hookimpl,
    unit_rows,
    with_values,
)
from tagtide_plugins.keywords.off_list import off_list

_SURE = 0.5  # a mention is a hint, and no more
_DECISIVENESS = 3  # the power that sets the most mentioned topic apart from the others
_DESCRIBED = 1 / 8  # of an equal share of the pool: the documents that a description picks


class Keywords(Teacher):
    """Goes by the topics' names, keywords and descriptions. Needs no download."""

    def advise(self, brief: Brief) -> Array:
        evidence = (_mentioned(brief) + _described(brief)) ** _DECISIVENESS
        beliefs = brief.no_beliefs()
        beliefs[:, :-1] = _SURE * evidence / evidence.sum(axis=1, keepdims=True).clip(1e-9)
        beliefs[off_list(brief, beliefs), -1] = _SURE
        return beliefs


def _mentioned(brief: Brief) -> Array:
    """Several of a topic's words say more than one that is repeated."""
    words = [word for topic in brief.topics for word in topic.words]
    owners = np.eye(len(brief.topics), dtype=np.float32)
    owners = owners.repeat([len(topic.words) for topic in brief.topics], axis=0)
    mentions = count_mentions(brief.pool.texts, words)
    return np.asarray(with_values(mentions, np.log1p(mentions.data)) @ owners)


def _described(brief: Brief) -> Array:
    """For the documents that are most like a description, as much as one mention."""
    evidence = brief.no_beliefs()[:, :-1]
    descriptions = [topic.description for topic in brief.topics]
    if any(descriptions):
        likeness = _likeness(brief, descriptions)
        for topic, column in enumerate(likeness.T):
            best = np.argsort(-column, kind="stable")[
                : int(_DESCRIBED * len(column) / len(descriptions))
            ]
            evidence[best, topic] = np.log(2) * (column[best] > 0)
    return evidence


def _likeness(brief: Brief, descriptions: Sequence[str]) -> Array:
    pool, described = brief.pool.matrix, brief.count(descriptions).matrix
    frequency = np.bincount(pool.indices, minlength=pool.shape[1])
    rarity = np.log((len(brief.pool) + 1) / (frequency + 1), dtype=np.float32)
    # What the descriptions have in common, such as "news of", tells no topic from another.
    own = np.bincount(described.indices)[described.indices] == 1
    questions = with_values(described, rarity[described.indices] * own)
    documents = unit_rows(with_values(pool, np.log1p(pool.data) * rarity[pool.indices]))
    return np.asarray((documents @ questions.T).toarray())


@hookimpl
def register_stages() -> dict[str, type[Stage]]:
    return {"keywords": Keywords}
