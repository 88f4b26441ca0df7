"""The three-layer sigmoid network of section 2.2. Letters in comments are the paper's steps."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from tagtide.plugin import (
    Array,
    Batch,
    Classifier,
    Examples,
    Matrix,
    State,
    helper,
    kernel,
    track,
    without_zeros,
)

_INITIAL_SPREAD = 8.0
_FEWEST_HELD_OUT = 20


class Network(NamedTuple):
    inputs: Array  # terms × hidden units
    hidden_bias: Array
    outputs: Array  # hidden units × labels
    output_bias: Array

    def answer(self, matrix: Matrix) -> Array:
        return _answer(self, matrix.indptr, matrix.indices, matrix.data)


class BpNetwork(Classifier):
    """A sigmoid network, trained by back-propagation one document at a time.

    Training ends when no weight changes by `epsilon`. Against overfitting, a first run finds the
    epoch after which held-out error has not fallen for `patience` more; the real run stops there.
    """

    hidden: Annotated[int, Meta(ge=1, le=1024)] = 32
    rate: Annotated[float, Meta(gt=0, le=100)] = 0.3
    epsilon: Annotated[float, Meta(ge=0)] = 1e-3
    max_epochs: Annotated[int, Meta(ge=1, le=1_000_000)] = 200
    patience: Annotated[int, Meta(ge=0)] = 8

    def fit(self, examples: Examples) -> State:
        examples = replace(examples, matrix=without_zeros(examples.matrix))
        epochs = self._best_epochs(examples) if self.patience else self.max_epochs
        *_, network = self._epochs(examples, epochs)
        return network._asdict()

    def load(self, state: State) -> None:
        self._network = Network(**state)

    def score(self, batch: Batch) -> Array:
        return self._network.answer(without_zeros(batch.matrix))

    def _best_epochs(self, examples: Examples) -> int:
        fitting, held = examples.split()
        if len(held) < _FEWEST_HELD_OUT:
            return self.max_epochs
        errors = []
        for network in self._epochs(fitting, self.max_epochs):
            misses = network.answer(held.matrix) - _wanted(held)
            errors.append(held.weights @ np.square(misses).sum(axis=1))
            if len(errors) - np.argmin(errors) > self.patience:
                break
        return int(np.argmin(errors)) + 1

    def _epochs(self, examples: Examples, count: int) -> Iterator[Network]:
        """The one network, after each epoch."""
        random, matrix = np.random.default_rng(examples.seed), examples.matrix
        network = self._initial(examples, random)
        wanted, rates = _wanted(examples), (self.rate * examples.weights).astype(np.float32)
        for _ in track(range(count), "Back-propagating"):
            order = random.permutation(len(examples))
            rows = (matrix.indptr, matrix.indices, matrix.data)
            largest_change = back_propagate(network, *rows, wanted, rates, order)
            yield network
            if largest_change < self.epsilon:  # b
                break

    def _initial(self, examples: Examples, random: np.random.Generator) -> Network:  # a
        terms, labels = examples.matrix.shape[1], len(examples.labels)
        # Random outputs are enough to tell the hidden units apart, and an unseen term stays mute.
        outputs = random.normal(0, _INITIAL_SPREAD / self.hidden**0.5, (self.hidden, labels))
        outputs -= outputs.mean(axis=0) * (self.hidden > 1)
        # Starting each output at 1/labels keeps it off the sigmoid's flat ends.
        bias = np.full(labels, -np.log(labels - 1))
        layers = (np.zeros((terms, self.hidden)), np.zeros(self.hidden), outputs, bias)
        return Network(*(layer.astype(np.float32) for layer in layers))


def _wanted(examples: Examples) -> Array:
    return np.asarray(examples.targets / examples.weights.clip(1e-9)[:, None], np.float32)


@helper
def _forward(network: Network, terms: Array, values: Array, hidden: Array, output: Array) -> None:
    """Steps e to g: I = Σ W·O + θ, and O = 1 / (1 + exp(−I))."""
    inputs, hidden_bias, outputs, output_bias = network
    for unit in range(len(hidden)):
        hidden[unit] = hidden_bias[unit]
    for at in range(len(terms)):
        term, value = np.uint32(terms[at]), values[at]
        for unit in range(len(hidden)):
            hidden[unit] += value * inputs[term, unit]
    for label in range(len(output)):
        output[label] = output_bias[label]
    for unit in range(len(hidden)):
        hidden[unit] = level = np.float32(1 / (1 + np.exp(-hidden[unit])))
        for label in range(len(output)):
            output[label] += level * outputs[unit, label]
    for label in range(len(output)):
        output[label] = 1 / (1 + np.exp(-output[label]))


@kernel
def _answer(network: Network, rows: Array, terms: Array, values: Array) -> Array:
    hidden = np.empty_like(network.hidden_bias)
    answers = np.empty((len(rows) - 1, len(network.output_bias)), np.float32)
    for row in range(len(rows) - 1):
        first, last = rows[row], rows[row + 1]
        _forward(network, terms[first:last], values[first:last], hidden, answers[row])
    return answers


@kernel
def back_propagate(
    network: Network, rows: Array, terms: Array, values: Array,
    wanted: Array, rates: Array, order: Array,
) -> float:  # fmt: skip
    """One epoch. Returns a bound on its largest change to a weight."""
    inputs, hidden_bias, outputs, output_bias = network
    hidden, output, largest = np.empty_like(hidden_bias), np.empty_like(output_bias), 0.0
    steps = np.empty_like(hidden_bias)
    for row in order:
        first, last = rows[row], rows[row + 1]
        _forward(network, terms[first:last], values[first:last], hidden, output)
        errors = rates[row] * output * (np.float32(1) - output) * (wanted[row] - output)  # i
        for unit in range(len(hidden)):
            blame, level = np.float32(0), hidden[unit]
            for label in range(len(errors)):
                blame += errors[label] * outputs[unit, label]
                outputs[unit, label] += errors[label] * level  # m
            steps[unit] = level * (1 - level) * blame  # k
        for at in range(first, last):
            term, value = np.uint32(terms[at]), values[at]
            for unit in range(len(steps)):
                inputs[term, unit] += value * steps[unit]  # m
        hidden_bias += steps  # p
        output_bias += errors
        largest = max(largest, np.abs(errors).max(), np.abs(steps).max())
    return largest
