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
    suggested: str  # a topic or `(none)`: what the label lacks, or else the part of it to keep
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
    of_none = held_out.of_none()
    for row in np.flatnonzero(held_out.scores > 0).tolist():
        shares, topics = np.append(held_out.probabilities[row], of_none[row]), documents[row].topics
        support = [min(float(shares[under.get(topic, [])].sum()), 1) for topic in topics]
        agreeing = [column for topic in topics for column in under.get(topic, [])]
        agreeing += [columns[each] for each in implied(frozenset(topics)) if each in columns]
        shares[agreeing] = 0
        rival, weakest = shares.argmax(), min(support)
        suggested, suspicion = names[rival], share(shares[rival], shares[rival] + weakest)
        if held_out.chosen:  # a topic may be missing, or be one too many, with none in its place
            suspicion = 1 - weakest * (1 - float(shares[rival]))
            if shares[rival] < 1 - weakest and shares[rival] < max(support) > weakest:
                suggested = topics[int(np.argmax(support))]
        yield Suspect(row, suggested, suspicion)
