"""Cross-validates a round's candidates, and says who won and why."""

from collections.abc import Sequence

import msgspec
import numpy as np

from tagtide.errors import TagtideError
from tagtide.learning import gate
from tagtide.learning.candidates import HUMAN_ONLY, TEACHER, TEACHING_WORK, Candidate, recipe_names
from tagtide.learning.syllabus import SURVEYED, Syllabus
from tagtide.learning.tutoring import Tutored
from tagtide.learning.validation import CrossValidation


class Score(msgspec.Struct, frozen=True):
    """How one candidate did on held-out human labels."""

    recipe: str
    incumbent: bool
    held_out: float | None  # the share that it got right
    error: str = ""


class Contest:
    """Human labels alone, the live model's way if there is one, and each recipe on today's pool.

    A `forced` recipe has no rivals, and nor has a teacher that is `alone`.
    """

    def __init__(
        self,
        syllabus: Syllabus,
        live: str | None,
        forced: str | None,
        enough: int,
        tutored: Tutored | None = None,
        hurried: bool = False,
    ) -> None:
        self._syllabus, self._hurried = syllabus, hurried
        self._pool, earlier = (p.within(TEACHING_WORK) for p in (syllabus.pool, syllabus.earlier))
        self.human = Candidate(syllabus, HUMAN_ONLY, self._pool if len(self._pool) else earlier)
        self.live = Candidate(syllabus, live, earlier) if live else None
        if live == HUMAN_ONLY:
            self.live = self.human
        self._forced = Candidate(syllabus, forced, self._pool) if forced else None
        self._teacher = (
            tutored.candidate if tutored and (tutored.alone or not syllabus.gathered) else None
        )
        if live and live.startswith(TEACHER):
            self.live = self._teacher
        if tutored and tutored.alone:
            self._forced = self._teacher
        validation = CrossValidation(syllabus, enough)
        self.held = {self.human: validation.baseline(self.human.for_judging().learn)}
        self.errors: dict[Candidate, str] = {}
        self.rows = validation.rows
        self._judged = int((syllabus.given[self.rows] != SURVEYED).sum())
        for candidate in self._taught_candidates():
            learn = candidate.for_judging().learn
            try:
                self.held[candidate] = validation.run(learn, f"Trying {candidate.name}")
            except TagtideError as error:
                self.disqualify(candidate, error)

    def _taught_candidates(self) -> Sequence[Candidate]:
        if self._forced:
            return [self._forced]
        worthwhile = len(self._pool) and self._judged >= gate.FEWEST_HELD_OUT and not self._hurried
        fresh = [Candidate(self._syllabus, n, self._pool) for n in recipe_names() if worthwhile]
        fresh += [self._teacher] if self._teacher else []
        if self.live is None or self.live in (self.human, self._teacher):
            return fresh
        repeat = self.live.name if np.array_equal(self.live.pool.rows, self._pool.rows) else None
        return [self.live, *(candidate for candidate in fresh if candidate.name != repeat)]

    def disqualify(self, candidate: Candidate, error: TagtideError) -> None:
        if candidate in (self.human, self._forced):
            raise error
        self.held.pop(candidate, None)
        self.errors[candidate] = str(error)

    @property
    def defender(self) -> Candidate:
        """The one that wins when in doubt."""
        return next(
            each for each in (self.live, self._teacher, self.human) if each and each in self.held
        )

    def winner(self) -> Candidate:
        if self._forced:
            return self._forced
        defender = self.defender
        challengers = {
            candidate: (held, self._bar(candidate))
            for candidate, held in self.held.items()
            if candidate is not defender
        }
        if not challengers:
            return defender
        best = gate.best_challenger(self.held[defender], challengers, self._syllabus.shares)
        return best or defender

    def _bar(self, challenger: Candidate) -> float:
        if self.defender is self._teacher and self._judged < gate.ENOUGH_TO_DROP_A_TEACHER:
            return gate.BAR_BETWEEN_POOLS
        between_pools = {self.human, self._teacher}.isdisjoint((challenger, self.defender))
        return gate.BAR_BETWEEN_POOLS if between_pools else gate.BAR

    def right(self, candidate: Candidate) -> float | None:
        """The share of the held-out examples that it got right."""
        held = self.held.get(candidate)
        fair = self._judged and not self._syllabus.gathered
        return float(held.right.mean(dtype=float)) if held and fair else None

    def scores(self) -> list[Score]:
        return [
            Score(each.name, each is self.live, self.right(each), self.errors.get(each, ""))
            for each in (*self.held, *self.errors)
        ]

    def reason(self, winner: Candidate) -> str:
        if self._syllabus.gathered:
            return "the examples gathered their like from the pool, which only audits can judge"
        if winner is self._forced is self._teacher:
            return f"too few human labels to judge a teacher by, so using {self._title(winner)}"
        if winner is self._forced:
            return f"{self._title(winner)} was forced, not judged against human labels alone"
        if self._judged < gate.FEWEST_HELD_OUT:
            return f"too few human labels to judge a recipe by, so using {self._title(winner)}"
        basis = f"on {self._judged:,} held-out human labels"
        if strangers := len(self.rows) - self._judged:
            basis += f" and {strangers:,} documents that seem to fit no topic"
        rivals = [each for each in self.held if each is not winner]
        if not rivals:
            why = "every recipe failed" if self.errors else "there is no unlabeled document"
            why = "the next round will try the recipes" if self._hurried else why
            return f"{self._scored(winner)} {basis}; {why}"
        if winner is not self.defender:
            return f"{self._scored(winner)} beat {self._scored(self.defender)} {basis}"
        nearest = max(rivals, key=lambda each: self.right(each) or 0)
        return (
            f"nothing clearly beat {self._scored(winner)} {basis}; "
            f"the best other was {self._scored(nearest)}"
        )

    def _scored(self, candidate: Candidate) -> str:
        return f"{self._title(candidate)} ({self.right(candidate):.1%} right)"

    def _title(self, candidate: Candidate) -> str:
        if candidate is self.human:
            return "human labels alone"
        pool = f"{len(candidate.pool):,} unlabeled"
        is_live = candidate is self.live and candidate is not self._teacher
        return f"{'the live ' * is_live}{candidate.name} with {pool}"
