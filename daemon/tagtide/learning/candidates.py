"""The ways in which a round could train a model: a recipe, and a pool for it to teach."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from tagtide.chain.batches import Batch, Examples
from tagtide.chain.document import Document
from tagtide.chain.identity import fingerprints
from tagtide.chain.options import build_stage
from tagtide.chain.registry import registry
from tagtide.chain.stages import KINDS, Chain, Recipe
from tagtide.learning.counting import Counted, count_corpus
from tagtide.learning.fitting import Fit, fit
from tagtide.learning.teaching import taught

HUMAN_ONLY = "human-only"

# A fit's cost grows with term counts × labels, so a pool past these bounds is sampled. They
# come to about 3,000 articles of ten topics to judge a recipe by, and four times that to teach.
JUDGING_WORK = 40_000_000
TEACHING_WORK = 4 * JUDGING_WORK
_FEWEST_LABELS = 10  # fewer save little


@dataclass(frozen=True, eq=False)
class Pool:
    given: Sequence[Document]
    documents: list[Document]  # the distinct ones that no human has labelled
    counts: Batch  # a row for each of `documents`

    def within(self, work: int, labels: int) -> "Pool":
        """A uniform sample, if needed, with about `work` term counts × labels."""
        terms = work // max(labels, _FEWEST_LABELS)
        size = int(np.searchsorted(self.counts.matrix.indptr, terms))
        if size >= len(self.documents):
            return self
        return Pool(self.given, self.documents[:size], self.counts.take(np.arange(size)))


@dataclass(frozen=True, eq=False)
class Candidate:
    chain: Chain
    name: str
    pool: Pool

    def recipe(self) -> Recipe | None:
        """The chain's own recipe keeps its options; any other has its defaults."""
        own = self.chain.recipe
        if own and registry().name_of(own) == self.name:
            return own
        if self.name == HUMAN_ONLY:
            return None
        return cast(Recipe, build_stage(KINDS[Recipe.kind], self.name, Recipe.kind, None))

    def learn(self, labelled: Examples) -> Fit:
        return fit(self.chain, taught(self.chain, self.recipe(), labelled, self.pool.counts))

    def for_judging(self, labels: int) -> "Candidate":
        return replace(self, pool=self.pool.within(JUDGING_WORK, labels))


def recipe_names() -> list[str]:
    return sorted({entry.name for entry in registry().stages if entry.kind == Recipe.kind})


def count_with_pools(
    chain: Chain, labelled: Sequence[Document], pools: Sequence[Sequence[Document]], seed: int
) -> tuple[Counted, list[Pool]]:
    """Count everything once, over one vocabulary, however much the pools overlap."""
    judged = set(fingerprints(labelled).tolist()) if any(pools) else set()
    distinct = [_by_content(pool, judged) for pool in pools]
    everything = {key: document for pool in distinct for key, document in pool.items()}
    rows = {key: row for row, key in enumerate(everything)}
    counted = count_corpus(chain, labelled, list(everything.values()), seed)
    batches = [counted.unlabeled.take(np.array([rows[k] for k in keys], int)) for keys in distinct]
    parts = zip(pools, distinct, batches, strict=True)
    return counted, [Pool(given, list(kept.values()), batch) for given, kept, batch in parts]


def _by_content(pool: Sequence[Document], judged: set[int]) -> dict[int, Document]:
    """In the order of the keys, so that arrival changes nothing and any prefix is a sample."""
    documents = dict(zip(fingerprints(pool).tolist(), pool, strict=True))
    return {key: documents[key] for key in sorted(documents.keys() - judged)}
