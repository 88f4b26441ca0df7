"""Simulated annealing over C and γ, section 2.2. Numbers in comments are the paper's steps."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from tagtide.plugin import Array, Chain, Examples, State, at_most, track
from tagtide_plugins.sa_svm.svm import Cost, Gamma, KernelMachine, cosines, rbf, solve_labels

Count = Annotated[int, Meta(ge=1, le=1_000_000)]
Positive = Annotated[float, Meta(gt=0, le=1000)]
_FOLDS = 5


class Tried(NamedTuple):
    fitness: float
    c: float
    gamma: float


class Validation:
    """The paper's F(C, σ), on held-out training documents. The cosines serve every candidate."""

    def __init__(self, examples: Examples) -> None:
        self.fitting, self.held = examples.split(_FOLDS)
        self._among = cosines(self.fitting.matrix, self.fitting.matrix)
        self._across = cosines(self.held.matrix, self.fitting.matrix)
        self._gram = np.empty_like(self._among)

    def fitness(self, c: float, gamma: float) -> float:
        """Accuracy. Many candidates tie on it, so the margins add up to one document's worth."""
        labels = range(len(self.fitting.labels))
        duals, biases = solve_labels(rbf(self._among, gamma, self._gram), self.fitting, c, labels)
        scores = rbf(self._across, gamma).astype(np.float64) @ duals.T + biases
        rows, classes = np.arange(len(scores)), self.held.classes
        right = self.held.targets[rows, scores.argmax(axis=1)].sum(dtype=np.float64)
        margin = scores[rows, classes].clip(-1, 1).mean()
        return float((right + (margin - 1) / 2) / self.held.weights.sum())


class AnnealedSvm(KernelMachine):
    """An RBF SVM, with C and γ annealed in log space for at most `evaluations` candidates.

    The temperature is in units of accuracy. An inner loop ends after `steps` moves or `rejections`
    in a row; the outer at `min_temperature`, or after `patience` temperatures with no gain.
    """

    evaluations: Count = 30
    c_range: tuple[Cost, Cost] = (1.0, 1000.0)
    gamma_range: tuple[Gamma, Gamma] = (0.01, 2.0)
    temperature: Positive = 0.01
    min_temperature: Positive = 1e-4
    cooling: Annotated[float, Meta(gt=0, lt=1)] = 0.5
    steps: Count = 6
    rejections: Count = 3
    patience: Count = 3
    stride: Positive = 0.25
    search_documents: Annotated[int, Meta(ge=10, le=15_000)] = 5000

    def check(self, chain: Chain) -> None:
        for name, (low, high) in {"c_range": self.c_range, "gamma_range": self.gamma_range}.items():
            if low > high:
                raise ValueError(f"{name} must be [lowest, highest], not [{low}, {high}]")
        if self.min_temperature > self.temperature:
            raise ValueError("min_temperature is above temperature, so nothing would be tried")

    def fit(self, examples: Examples) -> State:
        sample = at_most(self.search_documents, examples, "search_documents: annealing runs on")
        if not (sample.folds(_FOLDS) == 0).any():
            examples.note("annealing: too few documents to hold any out; C and γ are mid-range")
            return self.fit_at(examples, *self._parameters(np.full(2, 0.5)))
        trials = self.search(Validation(sample).fitness, examples.seed)
        best = max(trials)  # 9
        examples.note(
            f"annealing: C = {best.c:.3g}, γ = {best.gamma:.3g}, the best of {len(trials)} tried"
        )
        return self.fit_at(examples, best.c, best.gamma)

    def search(self, fitness: Callable[[float, float], float], seed: int) -> list[Tried]:
        """Every candidate tried, in order."""
        trials = islice(self._walk(fitness, np.random.default_rng(seed)), self.evaluations)
        return list(track(trials, "Annealing", self.evaluations))

    def _walk(
        self, fitness: Callable[[float, float], float], random: np.random.Generator
    ) -> Iterator[Tried]:
        def attempt(place: Array) -> Tried:
            return Tried(fitness(*self._parameters(place)), *self._parameters(place))

        place, temperature, stale = random.random(2), self.temperature, 0  # 1, 2
        yield (current := attempt(place))
        best = current.fitness
        while temperature >= self.min_temperature and stale < self.patience:  # 8
            stale, rejected = stale + 1, 0
            for _ in range(self.steps):  # 3
                moved = _reflected(place + random.normal(0, self.stride, 2))  # 4
                yield (trial := attempt(moved))
                gain = trial.fitness - current.fitness
                if gain > 0 or random.random() < np.exp(gain / temperature):  # 5
                    place, current, rejected = moved, trial, 0
                elif (rejected := rejected + 1) == self.rejections:  # 6
                    break
                if trial.fitness > best:
                    best, stale = trial.fitness, 0
            temperature *= self.cooling  # 7

    def _parameters(self, place: Array) -> tuple[float, float]:
        """C and γ at a place in the unit square."""
        lows, highs = np.transpose([self.c_range, self.gamma_range])
        c, gamma = lows * (highs / lows) ** place
        return float(c), float(gamma)


def _reflected(place: Array) -> Array:
    return np.asarray(1 - np.abs(place % 2 - 1))
