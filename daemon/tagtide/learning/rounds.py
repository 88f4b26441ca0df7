"""One round of retraining: weigh the candidates, and train the one that the gate lets through."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tagtide.chain.decision import OneTopic
from tagtide.chain.document import Document
from tagtide.chain.model import Model
from tagtide.chain.stages import Chain
from tagtide.errors import TagtideError
from tagtide.evaluation.verdicts import Verdict
from tagtide.learning.calibration import fit_calibration
from tagtide.learning.candidates import HUMAN_ONLY, TEACHING_WORK, Candidate, count_with_pools
from tagtide.learning.contest import Contest, Score
from tagtide.learning.counting import Counted
from tagtide.learning.teaching import guess
from tagtide.learning.updating import Changes, can_update, current_counts, extended

__all__ = ["HUMAN_ONLY", "Incumbent", "Outcome", "Score", "run_round"]


@dataclass(frozen=True)
class Incumbent:
    """How the live model was made."""

    recipe: str
    pool: Sequence[Document]
    up_to_date: bool  # trained with this chain, on exactly these human labels
    chain: Chain | None = None  # if it may differ from the round's
    none_share: float = 0.0  # its decision's


@dataclass(frozen=True)
class Outcome:
    model: Model | None  # None when the live model stays
    recipe: str
    pool: Sequence[Document]  # what taught it: the next round's incumbent has this pool
    accuracy: float | None  # cross-validated; None with too few labels to hold any out
    scores: list[Score]
    reason: str
    counts: Model | None  # for the next round's `Changes`, if the chain can be updated
    withheld: list[str] = field(default_factory=list)  # topics with too few examples to publish
    verdicts: dict[int, Verdict] = field(default_factory=dict)  # on held-out labels, by fingerprint


def run_round(
    chain: Chain,
    labelled: Sequence[Document],
    pool: Sequence[Document] = (),
    incumbent: Incumbent | None = None,
    *,
    seed: int = 0,
    changes: Changes | None = None,
    declared: Collection[str] = (),
    force: bool = False,
) -> Outcome:
    """There is always a model, unless an incumbent that is up to date keeps its place."""
    pools = [pool, incumbent.pool if incumbent else ()]
    counted, whole = count_with_pools(chain, labelled, pools, seed)
    fresh, earlier = (each.within(TEACHING_WORK, len(counted.labelled.labels)) for each in whole)
    live = Candidate(chain, incumbent.recipe, earlier) if incumbent else None
    contest = Contest(chain, counted.labelled, fresh, live)
    counts = current_counts(chain, counted, changes) if can_update(chain) else None
    if incumbent and incumbent.up_to_date and live and live in contest.errors:
        reason = f"the live model stays, since its recipe cannot be judged: {contest.errors[live]}"
        return _outcome(contest, live, None, reason, counts)
    while True:
        winner = contest.winner()
        reason = contest.reason(winner)
        if incumbent and winner is live:
            if incumbent.up_to_date:
                return _outcome(contest, winner, None, reason, counts)
            reason = f"the human labels have changed; {reason}"
        try:
            model = _train(winner, counted, counts)
        except TagtideError as error:
            if winner is contest.human:
                raise
            contest.disqualify(winner, error)
        else:
            model.decision = OneTopic(calibration=fit_calibration(contest.held[winner]))
            return _outcome(contest, winner, model, reason, counts)


def _train(winner: Candidate, counted: Counted, counts: Model | None) -> Model:
    """Where there are stored counts, the guesses are added to a copy of them."""
    labelled, pool = counted.labelled, winner.pool
    if counts is None:
        return winner.learn(labelled).model(counted.finder)
    model = replace(counts, notes=list(labelled.notes))
    if (recipe := winner.recipe()) is None or not pool.documents:
        return model
    guesses = guess(winner.chain, recipe, labelled, pool.counts)[1]
    rows = np.flatnonzero(guesses.any(axis=1))
    return extended(model, [pool.documents[row] for row in rows], guesses[rows], labelled.labels)


def _outcome(
    contest: Contest, winner: Candidate, model: Model | None, reason: str, counts: Model | None
) -> Outcome:
    pool = () if winner is contest.human else winner.pool.given
    accuracy = contest.accuracy(winner)
    return Outcome(model, winner.name, pool, accuracy, contest.scores(), reason, counts)
