"""How good a model is, on labelled documents. An abstention counts as wrong."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from tagtide.chain.document import Document
from tagtide.chain.isolation import predict_around
from tagtide.chain.items import check_min_score
from tagtide.compiled.arrays import Array
from tagtide.corpus import Source, read_labelled
from tagtide.corpus.fields import listed
from tagtide.corpus.labels import label_key
from tagtide.errors import CorpusError
from tagtide.progress import track

if TYPE_CHECKING:
    from tagtide.chain.model import Model

_BINS = 10
_MISTAKES = 25
_EXCERPT = 240
_BATCH = 512
_MIN_SCORES = [step / 100 for step in range(100)]


class LabelScores(msgspec.Struct, frozen=True):
    label: str
    documents: int
    precision: float
    recall: float
    f1: float


class Bin(msgspec.Struct, frozen=True):
    """The labelled documents whose score is from `low` up to `high`."""

    low: float
    high: float
    documents: int
    score: float
    accuracy: float


class Cut(msgspec.Struct, frozen=True):
    """What a minimum score does: the share that still gets a label, and its accuracy."""

    min_score: float
    coverage: float
    accuracy: float


class Mistake(msgspec.Struct, frozen=True):
    id: str
    label: str
    predicted: str
    score: float
    excerpt: str


class Evaluation(msgspec.Struct, frozen=True):
    """All scores are fractions of 1."""

    documents: int
    accuracy: float
    macro_f1: float
    kappa: float
    abstained: int
    calibration_error: float
    #: The model's labels, then any that only the corpus has.
    labels: list[LabelScores]
    unknown_labels: list[str]
    #: A row for each of `labels`; a column for each of the model's, and a last for abstentions.
    confusion: list[list[int]]
    calibration: list[Bin]
    coverage: list[Cut]
    mistakes: list[Mistake]
    #: Why some documents could not be tagged at all. They count as abstentions.
    refusals: list[str]

    def __repr__(self) -> str:
        return (
            f"<Evaluation of {self.documents} documents: accuracy {self.accuracy:.4f}, "
            f"macro_f1 {self.macro_f1:.4f}, kappa {self.kappa:.4f}>"
        )


def evaluate(model: "Model", corpus: Source, min_score: float = 0.0) -> Evaluation:
    """Tag a labelled corpus. Its labels match the model's up to space, width and case."""
    check_min_score(min_score)
    documents = read_labelled(corpus)
    labels, truth = _number_labels(model.labels, documents)
    best, scores, refusals = _predict(model, documents)
    answers = np.where(scores >= min_score, best, -1)
    confusion = np.zeros((len(labels), len(model.labels) + 1), np.int64)
    np.add.at(confusion, (truth, answers), 1)

    by_label = _score_labels(labels, confusion)
    given = confusion[:, :-1].sum(axis=0).tolist()
    seen = [s for at, s in enumerate(by_label) if s.documents or given[at]]
    judged = best >= 0
    bins = _calibration(scores[judged], (best == truth)[judged])
    wrong = np.flatnonzero((answers >= 0) & (answers != truth))
    return Evaluation(
        documents=len(documents),
        accuracy=float(np.mean(answers == truth)),
        macro_f1=sum(each.f1 for each in seen) / len(seen),
        kappa=_kappa(confusion),
        abstained=int(confusion[:, -1].sum()),
        calibration_error=_share(
            sum(each.documents * abs(each.score - each.accuracy) for each in bins), judged.sum()
        ),
        labels=by_label,
        unknown_labels=labels[len(model.labels) :],
        confusion=confusion.tolist(),
        calibration=bins,
        coverage=_coverage(scores[judged], (best == truth)[judged], len(documents)),
        mistakes=[
            _mistake(documents[row], labels[truth[row]], labels[best[row]], float(scores[row]))
            for row in wrong[np.argsort(-scores[wrong], kind="stable")][:_MISTAKES]
        ],
        refusals=refusals,
    )


def _number_labels(known: Sequence[str], documents: Sequence[Document]) -> tuple[list[str], Array]:
    labels = list(known)
    by_key = {label_key(label): number for number, label in enumerate(labels)}
    numbers = {}
    for label in sorted({document.label for document in documents}):
        numbers[label] = by_key.get(label_key(label), len(labels))
        if numbers[label] == len(labels):
            labels.append(label)
    if min(numbers.values()) >= len(known):
        raise CorpusError(
            f"the corpus's labels ({listed(numbers)}) are not the model's ({listed(known)}); "
            "check the model, or name the column with --label-field"
        )
    return labels, np.array([numbers[document.label] for document in documents])


def _predict(model: "Model", documents: Sequence[Document]) -> tuple[Array, Array, list[str]]:
    """Each document's label as a number, or -1, and its score."""
    best, scores, refusals = [], [], []
    for start in track(range(0, len(documents), _BATCH), "Tagging"):
        predictions, refused = predict_around(model, documents[start : start + _BATCH])
        best.append(np.maximum(predictions.best, -1))
        scores.append(predictions.scores.astype(np.float64))
        refusals += [f"document {start + row + 1}: {why}" for row, why in refused.items()]
    return np.concatenate(best), np.concatenate(scores), refusals


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


def _score_labels(labels: Sequence[str], confusion: Array) -> list[LabelScores]:
    never_given = (0, len(labels) - confusion.shape[1] + 1)
    right = np.pad(confusion[:, :-1].diagonal(), never_given).tolist()
    given = np.pad(confusion[:, :-1].sum(axis=0), never_given).tolist()
    true = confusion.sum(axis=1).tolist()
    return [
        LabelScores(label, t, _share(r, g), _share(r, t), _share(2 * r, g + t))
        for label, r, g, t in zip(labels, right, given, true, strict=True)
    ]


def _kappa(confusion: Array) -> float:
    """Cohen's kappa: agreement beyond what the two sets of label shares would give by chance."""
    shares = confusion / confusion.sum()
    given = shares[:, :-1].sum(axis=0)
    chance = given @ shares.sum(axis=1)[: len(given)]
    return _share(shares[:, :-1].trace() - chance, 1 - chance)


def _calibration(scores: Array, right: Array) -> list[Bin]:
    numbers = np.minimum((scores * _BINS).astype(np.int64), _BINS - 1)
    bins = []
    for number in np.unique(numbers).tolist():
        inside = numbers == number
        means = float(scores[inside].mean()), float(right[inside].mean())
        bins.append(Bin(number / _BINS, (number + 1) / _BINS, int(inside.sum()), *means))
    return bins


def _coverage(scores: Array, right: Array, documents: int) -> list[Cut]:
    kept = ((min_score, right[scores >= min_score]) for min_score in _MIN_SCORES)
    return [Cut(cut, len(each) / documents, float(each.mean())) for cut, each in kept if len(each)]


def _mistake(document: Document, label: str, predicted: str, score: float) -> Mistake:
    text = f"{document.title} {document.text}".strip() or document.html
    words = " ".join(text[: 10 * _EXCERPT].split())
    excerpt = words if len(words) <= _EXCERPT else words[: _EXCERPT - 1] + "…"
    return Mistake(document.id, label, predicted, score, excerpt)
