"""Drives each kind of stage by itself, and holds what it gives against its contract's form."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import issparse

from tagtide.chain.batches import Batch, Examples, keep_columns
from tagtide.chain.document import Document
from tagtide.chain.fitted import checked_weights, read
from tagtide.chain.lesson import Lesson
from tagtide.chain.spec import load_chain
from tagtide.chain.stages import Chain, Tokenizer
from tagtide.chain.state import State, as_saved
from tagtide.compiled.arrays import Array, Matrix
from tagtide.learning.consulting import Tuition, definition, make_brief
from tagtide.learning.counting import count_corpus, count_documents
from tagtide.learning.fitting import fit
from tagtide.testing import sample
from tagtide.testing.comparing import ROUNDING, require
from tagtide.text.spans import Spans, Text

SEED = 7


class Trial(ABC):
    """A new copy of a stage, with the `material` that it learns from."""

    kind: str
    material: Any

    def __init__(
        self, chain: Chain, labelled: list[Document], unlabeled: list[Document], soft: bool = False
    ) -> None:
        self.chain = load_chain(chain)
        self.stage: Any = getattr(self.chain, self.kind)
        self._soft = soft
        self._prepare(labelled, unlabeled)

    @abstractmethod
    def _prepare(self, labelled: list[Document], unlabeled: list[Document]) -> None: ...

    def learn(self) -> State:
        state: State = self.stage.fit(self.material)
        require(isinstance(state, dict), f"`fit` must return a dict, not {type(state).__name__}")
        return as_saved(state)


class ServingTrial(Trial):
    """For the kinds that also work on each document that is tagged."""

    @abstractmethod
    def question(self, documents: Sequence[Document]) -> Any:
        """What the stage is given for these documents."""

    @abstractmethod
    def answers(self, ready: Any, question: Any) -> list[Any]:
        """What a loaded stage makes of it, an item a document."""

    def ready(self) -> Any:
        return self.stage.loaded(self.learn())


class ReaderTrial(ServingTrial):
    kind = "reader"

    def _prepare(self, labelled: list[Document], unlabeled: list[Document]) -> None:
        self.material = list(labelled)

    def question(self, documents: Sequence[Document]) -> list[Document]:
        return [Document(d.text, d.title, d.html) for d in documents]

    def answers(self, ready: Any, question: list[Document]) -> list[Any]:
        texts, weights, offsets = ready.read(question)
        require(all(isinstance(text, str) for text in texts), "each passage must be a string")
        _require_array(weights, np.float32, "the passages' weights")
        _require_offsets(offsets, len(question), len(texts), "the passages' offsets")
        require(len(weights) == len(texts), "each passage must have one weight")
        require(((weights > 0) & np.isfinite(weights)).all(), "weights must be finite and above 0")
        return [[list(texts[a:b]), weights[a:b].copy()] for a, b in pairwise(offsets)]


class TokenizerTrial(ServingTrial):
    kind = "tokenizer"

    def _prepare(self, labelled: list[Document], unlabeled: list[Document]) -> None:
        self._reader = self.chain.reader.loaded(as_saved(self.chain.reader.fit(labelled)))
        self.material = read(self._reader, labelled).texts

    def question(self, documents: Sequence[Document]) -> Text:
        texts, _, offsets = read(self._reader, documents)
        joined = [" ".join(filter(None, texts[a:b])) for a, b in pairwise(offsets)]
        return Text.of(joined, self.stage.normalize)

    def answers(self, ready: Any, question: Text) -> list[Any]:
        if type(ready).tokenize is Tokenizer.tokenize:
            terms = ready.split("央行 bank")
            require(not isinstance(terms, str), "`split` must return a list of terms, not a string")
        kinds = ready.tokenize(question)
        require(
            len(kinds) and all(isinstance(spans, Spans) for spans in kinds),
            "`tokenize` must return a list of one or more Spans",
        )
        for codes, starts, ends, offsets in kinds:
            for name, array in {"codes": codes, "starts": starts, "ends": ends}.items():
                _require_array(array, np.uint32, f"the spans' {name}")
            _require_offsets(offsets, len(question.offsets) - 1, len(starts), "the spans' offsets")
            require(len(starts) == len(ends), "each span must have a start and an end")
            require(
                ((starts <= ends) & (ends <= len(codes))).all(), "a span lies outside its codes"
            )
        return [list(terms) for terms in zip(*(spans.strings() for spans in kinds), strict=True)]


class _CountsTrial(Trial):
    def _prepare(self, labelled: list[Document], unlabeled: list[Document]) -> None:
        counted = count_corpus(self.chain, labelled, seed=SEED)
        self._finder = counted.finder
        self.material = _softened(counted.labelled) if self._soft else counted.labelled

    def _counts(self, documents: Sequence[Document]) -> Batch:
        known = self.material.vocabulary
        batch, _ = count_documents(self._finder, documents, known)
        return Batch(keep_columns(batch.matrix, np.arange(len(known))), batch.texts)


class SelectorTrial(_CountsTrial):
    kind = "selector"

    def learn(self) -> State:
        columns, width = np.asarray(self.stage.select(self.material)), len(self.material.vocabulary)
        require(columns.size, "it kept no term")
        is_mask = columns.dtype == bool and columns.shape == (width,)
        require(
            is_mask or (columns.ndim == 1 and columns.dtype.kind in "iu"),
            "`select` must return column numbers, as whole numbers in one dimension",
        )
        require(0 <= columns.min() <= columns.max() < width, "it chose a column that is not there")
        return {"columns": np.unique(np.arange(width)[columns])}


class WeighterTrial(_CountsTrial, ServingTrial):
    kind = "weighter"

    def learn(self) -> State:
        state = super().learn()
        counts = self.material.matrix.toarray()
        _dense_weights(self.stage.loaded(state).weigh_examples(self.material), counts)
        return state

    def question(self, documents: Sequence[Document]) -> Batch:
        return self._counts(documents)

    def answers(self, ready: Any, question: Batch) -> list[Any]:
        counts = question.matrix.toarray()
        return list(_dense_weights(ready.weigh(question.matrix), counts))


class ClassifierTrial(_CountsTrial, ServingTrial):
    kind = "classifier"

    def _prepare(self, labelled: list[Document], unlabeled: list[Document]) -> None:
        super()._prepare(labelled, unlabeled)
        examples, self._weighter = self.material, self.chain.weighter
        if self.chain.selector:
            every = np.arange(len(examples.vocabulary))
            examples = examples.keep_terms(np.unique(every[self.chain.selector.select(examples)]))
        if self._weighter:
            self._weighter = self._weighter.loaded(as_saved(self._weighter.fit(examples)))
            weights = self._weighter.weigh_examples(examples)
            examples = replace(examples, matrix=checked_weights(weights, examples.matrix))
        self.material = examples

    def question(self, documents: Sequence[Document]) -> Batch:
        batch = self._counts(documents)
        if self._weighter:
            batch.matrix = checked_weights(self._weighter.weigh(batch.matrix), batch.matrix)
        return batch

    def answers(self, ready: Any, question: Batch) -> list[Any]:
        shape = (len(question), len(self.material.labels))
        return list(_table(ready.score(question), shape, "`score`"))


class RecipeTrial(Trial):
    kind = "recipe"

    def _prepare(self, labelled: list[Document], unlabeled: list[Document]) -> None:
        counted = count_corpus(self.chain, labelled, unlabeled, SEED)
        examples = _softened(counted.labelled) if self._soft else counted.labelled
        self.material = Lesson(examples, counted.unlabeled, lambda e: fit(self.chain, e).score)

    def learn(self) -> State:
        shape = (len(self.material.unlabeled), len(self.material.labelled.labels))
        guesses = _table(self.stage.teach(self.material), shape, "`teach`")
        require((guesses >= 0).all(), "a guess must not be negative")
        require((guesses.sum(axis=1) <= 1 + ROUNDING).all(), "a row must sum to at most 1")
        return {"guesses": guesses}


class TeacherTrial(Trial):
    kind = "teacher"

    def _prepare(self, labelled: list[Document], unlabeled: list[Document]) -> None:
        topics = {name: sample.topic(name) for name in sorted({each.label for each in labelled})}
        counted = count_corpus(self.chain, list(map(definition, topics.values())), unlabeled, SEED)
        rows = np.arange(len(counted.unlabeled))
        self.brief = make_brief(Tuition(self.stage, topics), self.chain, counted, rows)
        self.material = self.brief.pool

    def learn(self) -> State:
        beliefs = _table(self.stage.advise(self.brief), self.brief.no_beliefs().shape, "`advise`")
        require((beliefs >= 0).all(), "a belief must not be negative")
        require((beliefs.sum(axis=1) <= 1 + ROUNDING).all(), "a row must sum to at most 1")
        return {"guesses": beliefs}


TRIALS: dict[str, type[Trial]] = {
    "reader": ReaderTrial,
    "tokenizer": TokenizerTrial,
    "selector": SelectorTrial,
    "weighter": WeighterTrial,
    "classifier": ClassifierTrial,
    "recipe": RecipeTrial,
    "teacher": TeacherTrial,
}


def _softened(examples: Examples) -> Examples:
    """Every other label becomes a guess: spread over the labels, and summing to a half."""
    targets = examples.targets.copy()
    targets[::2] = 0.4 * targets[::2] + 0.1 / targets.shape[1]
    return replace(examples, targets=targets)


def _require_array(value: object, dtype: type, what: str) -> None:
    found = value.dtype if isinstance(value, np.ndarray) else type(value).__name__
    require(
        isinstance(value, np.ndarray) and value.dtype == dtype and value.ndim == 1,
        f"{what} must be a flat numpy array of {dtype.__name__}, not {found}",
    )


def _require_offsets(offsets: Array, runs: int, items: int, what: str) -> None:
    _require_array(offsets, np.int64, what)
    require(
        len(offsets) == runs + 1
        and (offsets[0], offsets[-1]) == (0, items)
        and (np.diff(offsets) >= 0).all(),
        f"{what} must be {runs + 1} numbers that rise from 0 to {items}",
    )


def _dense_weights(weights: Matrix, counts: Array) -> Array:
    require(issparse(weights), f"weights must be a sparse matrix, not {type(weights).__name__}")
    dense = _table(weights.toarray(), counts.shape, "the weighter")
    require(not dense[counts == 0].any(), "it gave weight to a term that the document lacks")
    return dense


def _table(value: Any, shape: tuple[int, ...], source: str) -> Array:
    require(not issparse(value), f"{source} must give a dense array: call .toarray()")
    table = np.array(value, np.float32)
    require(table.shape == shape, f"{source} gave the shape {table.shape}, not {shape}")
    require(np.isfinite(table).all(), f"{source} gave a value that is not a finite number")
    return table
