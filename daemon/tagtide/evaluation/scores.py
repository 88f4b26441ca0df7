"""How good a model is, on labelled documents. Abstaining is right only on `(none)`."""

from collections import Counter
from collections.abc import Sequence

import msgspec
import numpy as np

from tagtide.chain.document import Document
from tagtide.chain.isolation import predict_around
from tagtide.chain.items import check_min_score
from tagtide.chain.model import Model, Tag
from tagtide.chain.topics import NONE, PATH, lineage, without_ancestors
from tagtide.corpus import Source, read_labelled
from tagtide.corpus.fields import listed
from tagtide.corpus.labels import label_key
from tagtide.errors import CorpusError
from tagtide.evaluation import topic_scores as scoring
from tagtide.evaluation.curves import Bin, Coverage, calibration, coverage
from tagtide.evaluation.topic_scores import Answer, Confusion, LabelScores, Level, Topics, implied
from tagtide.progress import track

_MISTAKES, _CONFUSIONS = 25, 8
_EXCERPT = 240
_BATCH = 512


class Mistake(msgspec.Struct, frozen=True):
    id: str
    label: str
    predicted: str
    score: float
    excerpt: str


class Evaluation(msgspec.Struct, frozen=True):
    """All scores are fractions of 1."""

    documents: int
    #: The share whose tag has just the label's topics.
    accuracy: float
    micro_f1: float
    macro_f1: float
    #: The share of published topics that are right, and of the labels' topics that are found.
    precision: float
    recall: float
    #: The share of documents that get a topic.
    coverage_share: float
    kappa: float
    abstained: int
    calibration_error: float
    #: The model's labels, then any that only the corpus has.
    labels: list[LabelScores]
    unknown_labels: list[str]
    #: A row for each of `labels`; a column for each of the model's, and a last for abstentions.
    confusion: list[list[int]]
    confusions: list[Confusion]
    levels: list[Level]
    calibration: list[Bin]
    coverage: list[Coverage]
    mistakes: list[Mistake]
    #: Why some documents could not be tagged at all. They count as abstentions.
    refusals: list[str]

    def __repr__(self) -> str:
        return (
            f"<Evaluation of {self.documents} documents: accuracy {self.accuracy:.4f}, "
            f"macro_f1 {self.macro_f1:.4f}, kappa {self.kappa:.4f}>"
        )


def evaluate(model: Model, corpus: Source, min_score: float = 0.0) -> Evaluation:
    """Tag a labelled corpus. Its labels match the model's up to space, width and case."""
    check_min_score(min_score)
    documents = read_labelled(corpus)
    labels = _as_the_model_spells(model.labels, documents)
    tags, refusals = _tag(model, documents)
    answers = [Answer(each, _published(t, min_score)) for each, t in zip(labels, tags, strict=True)]

    others = sorted({topic for each in labels for topic in each or [NONE]} - set(model.labels))
    rows, pairs = [*model.labels, *others], Counter(scoring.pairings(answers))
    precision, recall, micro_f1 = scoring.micro_scores(answers)
    abstained = sum(not each.tag for each in answers)

    judged = [(tag, each) for tag, each in zip(tags, labels, strict=True) if tag.label or tag.guess]
    scores = np.array([tag.score for tag, _ in judged])
    right = np.array([(tag.label or tag.guess) in implied(each) for tag, each in judged])
    bins = calibration(scores, right)
    wrong = [row for row, (label, tag) in enumerate(answers) if tag - implied(label)]
    wrong.sort(key=lambda row: -tags[row].score)
    return Evaluation(
        documents=len(documents),
        accuracy=sum(label == tag for label, tag in answers) / len(answers),
        micro_f1=micro_f1,
        macro_f1=scoring.macro_f1(answers),
        precision=precision,
        recall=recall,
        coverage_share=1 - abstained / len(answers),
        kappa=scoring.kappa(answers),
        abstained=abstained,
        calibration_error=scoring.share(
            sum(each.documents * abs(each.score - each.accuracy) for each in bins), len(judged)
        ),
        labels=scoring.topic_scores(answers, rows),
        unknown_labels=sorted(set(others) - implied(frozenset([*model.labels, NONE]))),
        confusion=[[pairs.get((row, n), 0) for n in [*model.labels, NONE]] for row in rows],
        confusions=scoring.most_confused(answers, _CONFUSIONS),
        levels=scoring.levels(answers),
        calibration=bins,
        coverage=coverage(scores, right, len(documents)),
        mistakes=[_mistake(documents[n], answers[n], tags[n].score) for n in wrong[:_MISTAKES]],
        refusals=refusals,
    )


def _as_the_model_spells(known: Sequence[str], documents: Sequence[Document]) -> list[Topics]:
    ours = implied(frozenset([*known, NONE]))
    by_key = {label_key(topic): topic for topic in sorted(ours)}
    spelt = {}
    for topic in sorted({topic for document in documents for topic in document.topics}):
        path = ""
        for name in topic.split(PATH):
            path = path + PATH + name if path else name
            path = by_key.setdefault(label_key(path), path)
        spelt[topic] = path
    if not any(lineage(topic)[0] in ours for topic in spelt.values()):
        raise CorpusError(
            f"the corpus's labels ({listed(spelt)}) are not the model's ({listed(known)}); "
            "check the model, or name the column with --label-field"
        )
    labels = (without_ancestors(tuple(spelt[t] for t in each.topics)) for each in documents)
    return [frozenset(each) - {NONE} for each in labels]


def _tag(model: Model, documents: Sequence[Document]) -> tuple[list[Tag], list[str]]:
    tags, refusals = [], []
    for start in track(range(0, len(documents), _BATCH), "Tagging"):
        predictions, refused = predict_around(model, documents[start : start + _BATCH])
        tags += predictions.tags(model.labels)
        refusals += [f"document {start + row + 1}: {why}" for row, why in refused.items()]
    return tags, refusals


def _published(tag: Tag, min_score: float) -> Topics:
    """The minimum score is applied here, since the curves need the answers below it too."""
    topics = tag.labels or [(tag.label, tag.score)]
    return frozenset(topic for topic, score in topics if topic and score >= min_score)


def _mistake(document: Document, answer: Answer, score: float) -> Mistake:
    text = f"{document.title} {document.text}".strip() or document.html
    words = " ".join(text[: 10 * _EXCERPT].split())
    excerpt = words if len(words) <= _EXCERPT else words[: _EXCERPT - 1] + "…"
    label, predicted = (", ".join(sorted(each)) or NONE for each in answer)
    return Mistake(document.id, label, predicted, score, excerpt)
