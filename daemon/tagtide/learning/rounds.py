"""One round: study the stream, weigh the candidates, and train the one that the gate lets through.

`train` is a round with no live model.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tagtide.chain.decision import OneTopic
from tagtide.chain.document import Document
from tagtide.chain.identity import fingerprints
from tagtide.chain.model import Model
from tagtide.chain.registry import registry
from tagtide.chain.spec import chain_table
from tagtide.chain.stages import Chain
from tagtide.errors import CorpusError, TagtideError
from tagtide.evaluation.verdicts import Verdict
from tagtide.learning import gate
from tagtide.learning.admission import admitted
from tagtide.learning.candidates import HUMAN_ONLY, JUDGING_WORK, TEACHER, Candidate
from tagtide.learning.consulting import Tuition, definition
from tagtide.learning.contest import Contest, Score
from tagtide.learning.deciding import fit_decision, none_share, with_decision
from tagtide.learning.evening import evened
from tagtide.learning.findings import Findings, findings
from tagtide.learning.survey import surveyed
from tagtide.learning.syllabus import SURVEYED, TAUGHT, Syllabus, make_syllabus
from tagtide.learning.tutoring import Tutored, barely_labelled, engaged, tutored
from tagtide.learning.updating import Changes, can_update, current_counts, taught_counts
from tagtide.learning.validation import ENOUGH_HELD_OUT

__all__ = ["HUMAN_ONLY", "Incumbent", "Outcome", "Score", "run_round"]

_NONE_SHIFT = 0.1  # in the stream's share of no topic, for the live model to be out of date
_SMALLEST_SAMPLE = 20  # documents, for a pool to say anything of the stream


@dataclass(frozen=True)
class Incumbent:
    """How the live model was made."""

    recipe: str
    pool: Sequence[Document]
    up_to_date: bool  # trained on exactly these human labels
    chain: Chain | None = None  # if it may differ from the round's
    none_share: float = 0.0  # its decision's


@dataclass(frozen=True)
class Outcome:
    model: Model | None  # None when the live model stays
    chain: Chain  # the live model's, if a new one lost to it
    recipe: str
    pool: Sequence[Document]  # all that it learned from: the next round's incumbent has this pool
    held_out: float | None  # the share right, which is not the stream's; None with too few labels
    scores: list[Score]
    reason: str
    counts: Model | None  # for the next round's `Changes`, if the chain can be updated
    withheld: list[str]  # topics with too few examples to publish
    verdicts: dict[int, Verdict]  # on the held-out labels, by fingerprint
    findings: Findings | None = None  # if a teacher was asked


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
    held_out: int = ENOUGH_HELD_OUT,
    tuition: Tuition | None = None,
    hurried: bool = False,
) -> Outcome:
    """There is always a model, unless an incumbent that is up to date keeps its place.

    `declared` topics are published however few examples they have. `force` puts the chain and its
    own recipe past the gate. A `hurried` round studies the pool, and tries no recipe on it.
    """
    tuition = tuition and engaged(tuition, labelled, declared)
    lacking = barely_labelled(tuition, labelled) if tuition else []
    has_pool = bool(pool or (incumbent and incumbent.pool))
    labelled, withheld = admitted([*labelled, *map(definition, lacking)], declared, has_pool)

    def compete(chain: Chain, incumbent: Incumbent | None) -> Outcome:
        earlier = [each for each in incumbent.pool if each.given != SURVEYED] if incumbent else []
        syllabus = make_syllabus(chain.without_teacher(), labelled, pool, earlier, seed)
        # Stored counts follow every label, so they will not do once some are left out.
        updatable = can_update(chain) and not withheld and len(syllabus.examples) == len(labelled)
        taught = tutored(syllabus, tuition, lacking, _studied) if tuition else None
        syllabus = taught.syllabus if taught else _studied(syllabus)
        counts = current_counts(syllabus, changes) if updatable and not taught else None
        forced = registry().name_of(chain.recipe) if force and chain.recipe and pool else None
        live = incumbent.recipe if incumbent else None
        contest = Contest(syllabus, live, forced, held_out, taught, hurried and not taught)
        stale = _why_stale(incumbent, syllabus, taught) if incumbent else ""
        winner, model, reason = _train_winner(contest, bool(incumbent and not stale), counts)
        if incumbent and winner is contest.live and model:
            reason = f"{stale}; {reason}"
        decision, verdicts = fit_decision(syllabus, contest.held[winner], contest.rows)
        if taught and len(contest.rows) < gate.FEWEST_HELD_OUT:
            decision = OneTopic(calibration=taught.calibration(), sample=decision.sample)
        learned = incumbent.pool if incumbent and not model else _learned_from(winner)
        model = model and with_decision(model, decision, syllabus)
        return Outcome(
            model,
            chain,
            incumbent.recipe if incumbent and not model else winner.name,
            learned,
            contest.right(winner),
            contest.scores(),
            reason,
            counts,
            withheld,
            _by_fingerprint(syllabus, labelled, dict(zip(contest.rows, verdicts, strict=True))),
            findings(taught, lacking, model) if taught else None,
        )

    if not incumbent or not incumbent.chain or _are_alike(incumbent.chain, chain):
        return compete(chain, incumbent)
    challenger = compete(chain, None)
    if force:
        return replace(challenger, reason=f"the chain was forced; {challenger.reason}")
    defender = compete(incumbent.chain, incumbent)
    passed, why = gate.judge_chain(challenger.verdicts, defender.verdicts)
    outcome = challenger if passed else defender
    return replace(outcome, reason=f"the chain {chain.name} {why}; {outcome.reason}")


def _are_alike(one: Chain, other: Chain) -> bool:
    return chain_table(one.without_teacher()) == chain_table(other.without_teacher())


def _studied(syllabus: Syllabus) -> Syllabus:
    """With what the pool shows of the stream: each topic's share, and the part that fits none."""
    pool = syllabus.pool if len(syllabus.pool) >= _SMALLEST_SAMPLE else syllabus.earlier
    if len(pool) >= _SMALLEST_SAMPLE:
        pool = pool.within(2 * JUDGING_WORK)
        if len(syllabus.examples.labels) > 1:
            syllabus = evened(syllabus, pool)
        syllabus = surveyed(syllabus, pool)
    if len(syllabus.examples.labels) < 2:
        raise CorpusError(
            f"one topic needs at least {_SMALLEST_SAMPLE} unlabeled documents, or labels of (none)"
        )
    return syllabus


def _why_stale(incumbent: Incumbent, syllabus: Syllabus, taught: Tutored | None) -> str:
    if not incumbent.up_to_date:
        return f"the human labels{', topics or teacher' * bool(taught)} have changed"
    if taught and incumbent.recipe.startswith(TEACHER):
        return (
            taught.news if incumbent.recipe == taught.candidate.name else "the teacher has changed"
        )
    if syllabus.pool.given and abs(none_share(syllabus) - incumbent.none_share) > _NONE_SHIFT:
        return f"about {none_share(syllabus):.0%} of the stream now fits no topic"
    return ""


def _train_winner(
    contest: Contest, live_stays: bool, counts: Model | None
) -> tuple[Candidate, Model | None, str]:
    if live_stays and contest.live and (error := contest.errors.get(contest.live)):
        return (
            contest.human,
            None,
            f"the live model stays, since its recipe cannot be judged: {error}",
        )
    while True:
        winner = contest.winner()
        if live_stays and winner is contest.live:
            return winner, None, contest.reason(winner)
        syllabus = winner.syllabus
        try:
            if counts and not syllabus.surplus.any() and SURVEYED not in syllabus.given:
                return winner, taught_counts(counts, winner), contest.reason(winner)
            return winner, winner.learn().model(syllabus.finder), contest.reason(winner)
        except TagtideError as failure:
            contest.disqualify(winner, failure)


def _learned_from(winner: Candidate) -> Sequence[Document]:
    surveyed = [document for document in winner.syllabus.documents if document.given == SURVEYED]
    has_pool = winner.name != HUMAN_ONLY or TAUGHT in winner.syllabus.given
    return [*(winner.pool.given if has_pool else ()), *surveyed]


def _by_fingerprint(
    syllabus: Syllabus, labelled: Sequence[Document], by_row: dict[int, Verdict]
) -> dict[int, Verdict]:
    """A near copy shares the verdict of the document that stood for it."""
    rows = syllabus.pool.counted.rows[: len(labelled)]
    held = np.flatnonzero(np.isin(rows, list(by_row))).tolist()
    keys = fingerprints([labelled[n] for n in held]).tolist()
    return {key: by_row[row] for key, row in zip(keys, rows[held], strict=True)}
