"""Fits a chain's selector, weighter and classifier to counted examples."""

from dataclasses import dataclass, replace

import numpy as np

from tagtide.chain.batches import Batch, Examples, keep_columns
from tagtide.chain.decision import OneTopic
from tagtide.chain.fitted import Blame, Scorer, TermFinder, checked_weights, learned
from tagtide.chain.model import Model
from tagtide.chain.spec import chain_packages
from tagtide.chain.stages import Chain, Selector, UpdatableClassifier
from tagtide.chain.state import State
from tagtide.compiled.arrays import Array
from tagtide.learning.several import with_every_class
from tagtide.text.vocabulary import Vocabulary


@dataclass
class Fit:
    """A model but for its reader, tokenizer and decision."""

    chain: Chain
    labels: list[str]
    columns: Array  # of the counts that it was fitted to
    vocabulary: Vocabulary
    scorer: Scorer
    notes: list[str]
    offsets: Array | None = None

    def score(self, counts: Batch) -> Array:
        """Scores for raw counts over the vocabulary that the examples had."""
        weights = self.scorer.weigh(keep_columns(counts.matrix, self.columns))
        scores = self.scorer.score(Batch(weights, counts.texts))
        return scores if self.offsets is None else scores + self.offsets

    def model(self, finder: TermFinder) -> Model:
        """Its decision is not fitted yet: the highest score wins."""
        parts = (finder, self.vocabulary, self.scorer, OneTopic(offsets=self.offsets), self.notes)
        return Model(self.chain, self.labels, *parts, packages=chain_packages(self.chain))


def fit(chain: Chain, counted: Examples) -> Fit:
    if not isinstance(chain.classifier, UpdatableClassifier):  # whose sums must stay exact
        counted = with_every_class(counted)
    frequency = counted.document_frequency
    columns = np.flatnonzero(frequency)
    counted = replace(counted, notes=list(counted.notes))
    if chain.selector:
        columns = _select(chain.selector, counted, columns)
    # Commonest first: the terms that serving looks up most then share cache lines.
    columns = columns[np.argsort(-frequency[columns], kind="stable")]
    examples = counted.keep_terms(columns)
    states: State = {}
    if chain.weighter:
        states["weighter"] = learned(chain.weighter, examples)
        with Blame(chain.weighter):
            weights = chain.weighter.loaded(states["weighter"]).weigh_examples(examples)
            examples = replace(
                examples, matrix=checked_weights(weights, examples.matrix), weighted=True
            )
            if not np.isfinite(examples.matrix.data).all():
                raise ValueError("it gave a weight that is not a finite number")
    states["classifier"] = learned(chain.classifier, examples)
    scorer = Scorer(chain, states, len(examples.labels))
    scorer.score(examples.take(np.arange(1)))  # a model that cannot tag must not be saved
    return Fit(chain, list(examples.labels), columns, examples.vocabulary, scorer, examples.notes)


def _select(selector: Selector, counted: Examples, used: Array) -> Array:
    examples = counted if len(used) == len(counted.vocabulary) else counted.keep_terms(used)
    with Blame(selector):
        kept = np.zeros(len(examples.vocabulary), np.bool)
        if len(chosen := np.asarray(selector.select(examples))):
            kept[chosen] = True
        if not kept.any():
            raise ValueError("it kept no term; loosen its options or add documents")
        return used[kept]
