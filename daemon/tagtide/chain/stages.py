"""The contracts that plugins fulfil: reader → tokenizer → selector → weighter → classifier.

A stage's annotated fields are its options. `fit` returns what it learned and changes nothing;
a copy of the stage is then given that state through `load`, and only the copy serves.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import Field, dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform

from tagtide.chain.batches import Batch, Examples, Passages
from tagtide.chain.brief import Brief
from tagtide.chain.document import Document
from tagtide.chain.lesson import Lesson
from tagtide.chain.state import State
from tagtide.compiled.arrays import Array, Matrix
from tagtide.text.spans import Spans, Text


@dataclass_transform(kw_only_default=True)
class Stage(ABC):
    kind: ClassVar[str]
    if TYPE_CHECKING:
        __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    def __init_subclass__(cls) -> None:
        dataclass(kw_only=True)(cls)

    def check(self, chain: "Chain") -> None:  # noqa: B027 (optional)
        """Raise ValueError, before any training, if this stage cannot work in `chain`."""

    def load(self, state: State) -> None:
        """Take up what `fit` returned, and derive whatever serving needs."""
        self.state = state

    def loaded(self, state: State) -> Self:
        """A copy that is ready to serve."""
        ready = copy.copy(self)
        ready.load(state)
        return ready


class Reader(Stage):
    """Chooses a document's text, and how much each passage counts. Write `passages` or `read`."""

    kind: ClassVar[str] = "reader"

    def fit(self, documents: Sequence[Document]) -> State:
        return {}

    def passages(self, document: Document) -> Iterable[tuple[str, float]]:
        raise NotImplementedError("a reader needs a `passages` or a `read` method")

    def read(self, documents: Sequence[Document]) -> Passages:
        return Passages.of(map(self.passages, documents))


class Tokenizer(Stage):
    """Finds the terms in text. Write `split`, or `tokenize` to make no string per term."""

    kind: ClassVar[str] = "tokenizer"
    normalize: bool = True

    def fit(self, texts: Sequence[str]) -> State:
        return {}

    def split(self, text: str) -> list[str]:
        raise NotImplementedError("a tokenizer needs a `split` or a `tokenize` method")

    def tokenize(self, text: Text) -> Sequence[Spans]:
        """One `Spans` for each kind of term. Two kinds never share a column."""
        return [Spans.of([self.split(string) for string in text.strings()])]


class Selector(Stage):
    """Chooses the terms that the model keeps."""

    kind: ClassVar[str] = "selector"

    @abstractmethod
    def select(self, examples: Examples) -> Array:
        """The columns to keep. The matrix holds counts, and has no empty column."""


class Weighter(Stage):
    """Turns counts into weights."""

    kind: ClassVar[str] = "weighter"

    def fit(self, examples: Examples) -> State:
        return {}

    @abstractmethod
    def weigh(self, counts: Matrix) -> Matrix:
        """A matrix of the same pattern: see `with_values`."""

    def weigh_examples(self, examples: Examples) -> Matrix:
        """The matrix that the classifier learns from, if that is weighted differently."""
        return self.weigh(examples.matrix)


class Classifier(Stage):
    """Scores every label. The core turns scores into calibrated probabilities."""

    kind: ClassVar[str] = "classifier"

    @abstractmethod
    def fit(self, examples: Examples) -> State: ...

    @abstractmethod
    def score(self, batch: Batch) -> Array:
        """Documents × labels, finite, the highest winning. A row may hold no term."""

    @property
    def reads_text(self) -> bool:
        """Whether it can judge, from `batch.texts`, a document that has no known term."""
        return False


class UpdatableClassifier(Classifier):
    """A classifier whose state is a sum over its examples."""

    @abstractmethod
    def update(self, state: State, examples: Examples) -> State:
        """What `fit` would give on the earlier examples and these together.

        New terms and new labels come as extra columns on the right. A row of negative targets
        takes an earlier example back.
        """


class Recipe(Stage):
    """Guesses labels for unlabeled documents, which the chain then learns from."""

    kind: ClassVar[str] = "recipe"

    @abstractmethod
    def teach(self, lesson: Lesson) -> Array:
        """Unlabeled documents × labels. A row sums to at most 1; zeros leave a document out."""


class Teacher(Stage):
    """Tells from a topic list alone what unlabeled documents are about. No model holds one."""

    kind: ClassVar[str] = "teacher"

    @abstractmethod
    def advise(self, brief: Brief) -> Array:
        """Beliefs about the pool. A row sums to at most 1; zeros say nothing of a document."""


KINDS: dict[str, type[Stage]] = {
    base.kind: base for base in (Reader, Tokenizer, Selector, Weighter, Classifier, Recipe, Teacher)
}


@dataclass(frozen=True, kw_only=True)
class Chain:
    name: str
    description: str = ""
    reader: Reader
    tokenizer: Tokenizer
    selector: Selector | None = None
    weighter: Weighter | None = None
    classifier: Classifier
    recipe: Recipe | None = None
    teacher: Teacher | None = None

    def without_teacher(self) -> "Chain":
        """As a model holds it, so that serving needs none of the teacher's packages."""
        return replace(self, teacher=None)

    def stages(self) -> dict[str, Stage]:
        return {kind: stage for kind in KINDS if (stage := getattr(self, kind))}
