"""From a corpus to a model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import cast

from tagtide.chain.decision import OneTopic
from tagtide.chain.document import Document
from tagtide.chain.model import Model
from tagtide.chain.registry import registry
from tagtide.chain.spec import load_chain
from tagtide.chain.stages import Chain
from tagtide.corpus import Source, read_corpus, read_labelled
from tagtide.learning.calibration import fit_calibration
from tagtide.learning.candidates import HUMAN_ONLY, Candidate, count_with_pools
from tagtide.learning.rounds import run_round
from tagtide.learning.validation import CrossValidation


def train(
    corpus: Source,
    *,
    chain: str | PathLike[str] | Chain = "default",
    unlabeled: Source | None = None,
    seed: int = 0,
    options: Mapping[str, object] | None = None,
) -> Model:
    """Train on a file, a folder, or `(text, label)` pairs. One seed gives one model.

    `unlabeled` documents are learned from if the gate finds that they help, or in any case by a
    chain that names its own recipe. `options` overrides parts of the chain, as in
    `{"classifier.c": 0.5}`.
    """
    built = load_chain(chain, options)
    labelled = read_labelled(corpus)
    if unlabeled is None:
        return _ungated(built, HUMAN_ONLY, labelled, [], seed)
    pool = list(read_corpus(unlabeled))
    if built.recipe:
        return _ungated(built, registry().name_of(built.recipe), labelled, pool, seed)
    return _gated(built, labelled, pool, seed)


def _ungated(
    chain: Chain, recipe: str, labelled: Sequence[Document], pool: Sequence[Document], seed: int
) -> Model:
    counted, (distinct,) = count_with_pools(chain, labelled, [pool], seed)
    candidate = Candidate(chain, recipe, distinct)
    fitted = candidate.learn(counted.labelled)
    held = CrossValidation(counted.labelled).baseline(candidate.learn)
    if distinct.documents:
        fitted.notes.append(
            f"recipe: {recipe} with {len(distinct.documents):,} unlabeled, as the chain says; "
            "not checked against human labels alone"
        )
    return replace(
        fitted.model(counted.finder), decision=OneTopic(calibration=fit_calibration(held))
    )


def _gated(
    chain: Chain, labelled: Sequence[Document], pool: Sequence[Document], seed: int
) -> Model:
    outcome = run_round(chain, labelled, pool, seed=seed)
    model = cast(Model, outcome.model)  # there is no incumbent to keep
    model.notes.append(f"recipe: {outcome.recipe}; {outcome.reason}")
    model.notes += [f"skipped {each.recipe}: {each.error}" for each in outcome.scores if each.error]
    return model
