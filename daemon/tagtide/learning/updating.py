"""Brings a model up to date from the changed labels alone, where its classifier can."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from tagtide.chain.batches import Examples
from tagtide.chain.document import Document
from tagtide.chain.fitted import Blame, Scorer
from tagtide.chain.model import Model
from tagtide.chain.spec import chain_table
from tagtide.chain.stages import Chain, UpdatableClassifier
from tagtide.chain.state import as_saved
from tagtide.compiled.arrays import Array
from tagtide.learning.candidates import Candidate
from tagtide.learning.counting import count_documents
from tagtide.learning.fitting import fit
from tagtide.learning.several import topics_of, votes_of
from tagtide.learning.syllabus import Syllabus
from tagtide.learning.teaching import guess


@dataclass(frozen=True)
class Changes:
    """A model of human labels alone, and what has happened to those labels since.

    A corrected document is in `withdrawn` with its old label and in `added` with its new one.
    """

    counts: Model
    added: Sequence[Document] = ()
    withdrawn: Sequence[Document] = ()


def can_update(chain: Chain) -> bool:
    """A selector or a weighter depends on every example, so either one rules it out."""
    updatable = isinstance(chain.classifier, UpdatableClassifier)
    return updatable and chain.selector is None and chain.weighter is None


def current_counts(syllabus: Syllabus, changes: Changes | None) -> Model:
    """A model of the human labels alone: from `changes` if they will do, else from scratch."""
    chain, labelled = syllabus.chain, syllabus.pool.counted.labelled
    if changes and chain_table(changes.counts.chain) == chain_table(chain):
        counts = apply_changes(changes)
        # An update cannot drop a label that has lost its last example.
        if sorted(counts.classes) == list(labelled.labels):
            return counts
    return fit(chain, labelled).model(syllabus.finder)


def taught_counts(counts: Model, winner: Candidate) -> Model:
    """A copy of the stored counts, with the winner's guesses added."""
    labelled, pool = winner.syllabus.examples, winner.pool
    model = replace(counts, notes=list(labelled.notes))
    if (recipe := winner.recipe()) is None or not len(pool):
        return model
    guesses = guess(winner.syllabus.chain, recipe, labelled, pool.counts)[1]
    rows, documents = np.flatnonzero(guesses.any(axis=1)), pool.documents
    return extended(model, [documents[row] for row in rows], guesses[rows], labelled.labels)


def apply_changes(changes: Changes) -> Model:
    """What training from scratch would give, but for the order of terms and labels."""
    documents = [*changes.added, *changes.withdrawn]
    labels = topics_of(documents)
    targets = votes_of(documents, np.arange(len(documents)), labels)
    targets[len(changes.added) :] *= -1
    return extended(changes.counts, documents, targets, labels)


def extended(
    model: Model, documents: Sequence[Document], targets: Array, labels: Sequence[str]
) -> Model:
    """`model` with more examples. `targets` is `documents` × `labels`."""
    if not documents:
        return replace(model)
    merged = list(dict.fromkeys([*model.classes, *labels]))
    widened = np.zeros((len(documents), len(merged)), np.float32)
    widened[:, [merged.index(label) for label in labels]] = targets
    batch, vocabulary = count_documents(model.finder, documents, model.vocabulary)
    examples = Examples(batch.matrix, batch.texts, widened, merged, vocabulary)
    classifier = cast(UpdatableClassifier, model.chain.classifier)
    with Blame(classifier):
        state = as_saved(classifier.update(model.scorer.states["classifier"], examples))
    scorer = Scorer(model.chain, {"classifier": state}, len(merged))
    return replace(model, classes=merged, vocabulary=vocabulary, scorer=scorer)
