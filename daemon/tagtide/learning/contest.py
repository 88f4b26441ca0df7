"""Cross-validates a round's candidates, and says who won and why."""

from collections.abc import Sequence
from functools import cached_property

import msgspec
import numpy as np

from tagtide.chain.batches import Examples
from tagtide.chain.stages import Chain
from tagtide.compiled.arrays import Array
from tagtide.errors import TagtideError
from tagtide.learning import gate
from tagtide.learning.candidates import HUMAN_ONLY, Candidate, Pool, recipe_names
from tagtide.learning.validation import CrossValidation


class Score(msgspec.Struct, frozen=True):
    """How one candidate did on held-out human labels."""

    recipe: str
    incumbent: bool
    accuracy: float | None
    error: str = ""


class Contest:
    """Human labels alone, the live model's way if there is one, and each recipe on `pool`."""

    def __init__(
        self, chain: Chain, labelled: Examples, pool: Pool, live: Candidate | None
    ) -> None:
        self._labelled, self._pool = labelled, pool
        self.human = (
            live if live and live.name == HUMAN_ONLY else Candidate(chain, HUMAN_ONLY, pool)
        )
        self.live = live
        validation = CrossValidation(labelled)
        self.held = {self.human: validation.baseline(self.human.learn)}
        self.errors: dict[Candidate, str] = {}
        self._judged = len(self.held[self.human].targets)
        for candidate in self._taught_candidates(chain):
            learn = candidate.for_judging(len(labelled.labels)).learn
            try:
                self.held[candidate] = validation.run(learn, f"Trying {candidate.name}")
            except TagtideError as error:
                self.disqualify(candidate, error)

    def _taught_candidates(self, chain: Chain) -> Sequence[Candidate]:
        worthwhile = self._pool.documents and self._judged >= gate.FEWEST_HELD_OUT
        names = recipe_names() if worthwhile else []
        if self.live is None or self.live is self.human:
            return [Candidate(chain, name, self._pool) for name in names]
        repeat = self.live.name if self.live.pool.documents == self._pool.documents else None
        return [self.live, *(Candidate(chain, n, self._pool) for n in names if n != repeat)]

    def disqualify(self, candidate: Candidate, error: TagtideError) -> None:
        self.held.pop(candidate, None)
        self.errors[candidate] = str(error)

    @property
    def defender(self) -> Candidate:
        """The one that wins when in doubt."""
        return self.live if self.live and self.live in self.held else self.human

    def winner(self) -> Candidate:
        defender = self.defender
        challengers = {
            candidate: (held, self._bar(candidate))
            for candidate, held in self.held.items()
            if candidate is not defender
        }
        if not challengers:
            return defender
        best = gate.best_challenger(self.held[defender], challengers, self._stream_shares)
        return best or defender

    def _bar(self, challenger: Candidate) -> float:
        return gate.BAR if self.human in (challenger, self.defender) else gate.BAR_BETWEEN_POOLS

    @cached_property
    def _stream_shares(self) -> Array:
        sizes = self._labelled.targets.sum(axis=0)
        if not self._pool.documents:
            return np.asarray(sizes / sizes.sum())
        found = self.human.learn(self._labelled).score(self._pool.counts).argmax(axis=1)
        return (np.bincount(found, minlength=len(sizes)) + 1) / (len(found) + len(sizes))

    def accuracy(self, candidate: Candidate) -> float | None:
        held = self.held.get(candidate)
        return float(held.right.mean(dtype=float)) if held and self._judged else None

    def scores(self) -> list[Score]:
        return [
            Score(each.name, each is self.live, self.accuracy(each), self.errors.get(each, ""))
            for each in (*self.held, *self.errors)
        ]

    def reason(self, winner: Candidate) -> str:
        if self._judged < gate.FEWEST_HELD_OUT:
            return f"too few human labels to judge a recipe by, so using {self._title(winner)}"
        basis = f"on {self._judged:,} held-out human labels"
        rivals = [each for each in self.held if each is not winner]
        if not rivals:
            why = "every recipe failed" if self.errors else "there is no unlabeled document"
            return f"{self._scored(winner)} {basis}; {why}"
        if winner is not self.defender:
            return f"{self._scored(winner)} beat {self._scored(self.defender)} {basis}"
        nearest = max(rivals, key=lambda each: self.accuracy(each) or 0)
        return (
            f"nothing clearly beat {self._scored(winner)} {basis}; "
            f"the best other was {self._scored(nearest)}"
        )

    def _scored(self, candidate: Candidate) -> str:
        return f"{self._title(candidate)} ({self.accuracy(candidate):.1%})"

    def _title(self, candidate: Candidate) -> str:
        if candidate is self.human:
            return "human labels alone"
        pool = f"{len(candidate.pool.documents):,} unlabeled"
        return f"{'the live ' if candidate is self.live else ''}{candidate.name} with {pool}"
