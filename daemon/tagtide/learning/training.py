"""From a corpus to a model."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import cast

from tagtide.chain.model import Model
from tagtide.chain.spec import load_chain
from tagtide.chain.stages import Chain
from tagtide.corpus import Source, read_labelled, read_unlabelled
from tagtide.errors import CorpusError
from tagtide.learning.precision import check_precision, sampled_cut
from tagtide.learning.rounds import Outcome, run_round
from tagtide.learning.several import topics_of
from tagtide.learning.validation import ENOUGH_HELD_OUT

_HELD_OUT_FOR_A_CUT = 10_000  # with fewer, caution costs much of what could be published


def train(
    corpus: Source,
    *,
    chain: str | PathLike[str] | Chain = "default",
    unlabeled: Source | None = None,
    seed: int = 0,
    options: Mapping[str, object] | None = None,
    precision: float | None = None,
    force: bool = False,
) -> Model:
    """Train on a file, a folder, or `(text, label)` pairs. One seed gives one model.

    A label is a topic, or a list of topics.

    `unlabeled` is a sample of the stream. It shows what fits no topic, and a recipe learns from it
    if the gate finds that this helps; `force` runs the chain's own recipe in any case. With
    `precision`, the model is `unsure` where its tags would be right less often than that.
    `options` overrides parts of the chain, as in `{"classifier.c": 0.5}`.
    """
    check_precision(precision)
    built, labelled = load_chain(chain, options), read_labelled(corpus)
    outcome = run_round(
        built,
        labelled,
        [] if unlabeled is None else read_unlabelled(unlabeled),
        seed=seed,
        declared=topics_of(labelled),
        force=force,
        held_out=_HELD_OUT_FOR_A_CUT if precision else ENOUGH_HELD_OUT,
    )
    model = cast(Model, outcome.model)  # there is no incumbent to keep
    if unlabeled is not None:
        model.notes += _remarks(model, outcome)
    if precision:
        model = _cut(model, precision)
    return model


def _remarks(model: Model, outcome: Outcome) -> list[str]:
    share = model.decision.none_share
    return [
        *([f"about {share:.0%} of the unlabeled news fits none of the topics"] if share else []),
        f"recipe: {outcome.recipe}; {outcome.reason}",
        *(f"skipped {each.recipe}: {each.error}" for each in outcome.scores if each.error),
    ]


def _cut(model: Model, precision: float) -> Model:
    cut = sampled_cut(model, precision)
    if cut.audits_needed:
        raise CorpusError(
            f"{len(model.decision.sample):,} held-out labels show no cut that is right "
            f"{precision:.1%} of the time; ask for a lower precision, or label more documents"
        )
    note = (
        f"precision {precision:g}: unsure below a score of {cut.threshold:.3f}, which publishes "
        f"{cut.coverage:.0%} of news like the corpus"
    )
    decision = replace(model.decision, cut=cut.threshold, precision=precision)
    return replace(model, decision=decision, notes=[*model.notes, note])
