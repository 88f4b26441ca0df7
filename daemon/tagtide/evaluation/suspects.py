"""Labels that a model which never saw them disagrees with."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tagtide.chain.document import Document
from tagtide.chain.predictions import Predictions
from tagtide.chain.topics import NONE, lineage
from tagtide.evaluation.topic_scores import implied, share


class Suspect(NamedTuple):
    row: int
    suggested: str  # the likeliest answer that the label lacks: a topic, or `(none)`
    suspicion: float  # from 0 to 1; a half where that is just as likely as the label


def suspects(
    held_out: Predictions, labels: Sequence[str], documents: Sequence[Document]
) -> Iterator[Suspect]:
    """One for each document that the model could judge, in order."""
    names = [*labels, NONE]
    columns = {name: column for column, name in enumerate(names)}
    under: dict[str, list[int]] = {}
    for name, column in columns.items():
        for topic in lineage(name):
            under.setdefault(topic, []).append(column)
    for row in np.flatnonzero(held_out.scores > 0).tolist():
        shares, topics = held_out.probabilities[row], documents[row].topics
        shares = np.append(shares, max(1 - shares.sum(), 0))
        weakest = min(shares[under.get(topic, [])].sum() for topic in topics)
        agreeing = [column for topic in topics for column in under.get(topic, [])]
        agreeing += [columns[each] for each in implied(frozenset(topics)) if each in columns]
        shares[agreeing] = 0
        rival = shares.argmax()
        yield Suspect(row, names[rival], share(shares[rival], shares[rival] + weakest))
