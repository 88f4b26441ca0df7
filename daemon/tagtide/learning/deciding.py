"""Fits a model's decision to the scores that its way of training gave on held-out labels."""

from dataclasses import replace

import numpy as np

from tagtide.chain.decision import Decision, Evidence, OneTopic, Outlets
from tagtide.chain.document import AUDIT, CORRECTION, Document
from tagtide.chain.model import Model
from tagtide.chain.several import SeveralTopics
from tagtide.chain.topics import NONE
from tagtide.compiled.arrays import Array
from tagtide.evaluation.verdicts import Verdict, columns, judge
from tagtide.learning.calibration import fit_calibration
from tagtide.learning.chances import fit_chances, needed_for
from tagtide.learning.familiarity import fit_familiarity
from tagtide.learning.syllabus import SURVEYED, TAUGHT, Syllabus
from tagtide.learning.validation import HeldOut

# Labels that people chose count as 300 audits at first, and as 7 once there are 100 real ones.
_CHOSEN_WORTH, _AUDITS_TO_HALVE = 300, 15
_CORRECTION_WEIGHT = 0.01
_ENOUGH_NEWS = 200
_ENOUGH_AUDITS = 100  # to stand for the stream without other labels


def fit_decision(syllabus: Syllabus, held: HeldOut, rows: Array) -> tuple[Decision, list[Verdict]]:
    """The decision, and its verdict on each of the held-out `rows`."""
    classes, size = syllabus.examples.labels, len(rows)
    twins = _twins(syllabus, rows)
    as_none = np.tile(np.array(classes) == NONE, (len(twins), 1))
    scores = np.vstack([held.scores, held.scores[twins]])
    held = held._replace(scores=scores, targets=np.vstack([held.targets, as_none]))
    weights = _as_in_stream(syllabus, rows)
    decision = _fitted(syllabus, held, np.append(weights, weights[twins]))

    topics = [name for name in classes if name != NONE]
    no_doubts = Evidence(*(np.zeros(len(held.scores), kind) for kind in (np.int32, np.float32)))
    predictions = decision.decide(held.scores, no_doubts, Outlets.of(classes, topics), 0.0)
    documents = [syllabus.documents[row] for row in rows] + [Document(label=NONE)] * len(twins)
    verdicts = judge(predictions, topics, documents)
    sample = _fair_sample(syllabus, np.append(syllabus.given[rows], [""] * len(twins)), verdicts)
    decision = replace(decision, sample=sample, none_share=none_share(syllabus))
    return decision, verdicts[:size]


def _fitted(syllabus: Syllabus, held: HeldOut, weights: Array) -> Decision:
    if not held.several:
        return OneTopic(calibration=fit_calibration(held, weights))
    examples = syllabus.examples
    sizes = (examples.targets > 0).sum(axis=0, where=~syllabus.surplus[:, None])
    needed = np.where(np.array(examples.labels) == NONE, np.inf, needed_for(sizes))
    return SeveralTopics(chances=fit_chances(held, sizes, weights), needed=needed)


def _fair_sample(syllabus: Syllabus, given: Array, verdicts: list[Verdict]) -> Array:
    sample = np.column_stack(columns(verdicts)).astype(np.float32)
    if (given == AUDIT).sum() >= _ENOUGH_AUDITS or syllabus.gathered:
        return np.asarray(sample[given == AUDIT])
    # A stranger that gets a topic may well have it, and the twins stand for those that do not.
    return np.asarray(sample[(given != SURVEYED) | (sample[:, 1] == 0)])


def _twins(syllabus: Syllabus, rows: Array) -> Array:
    """Places in `rows` to count again as `(none)`: the strangers that the survey could not find."""
    if syllabus.lookalikes is None:
        return rows[:0]
    expected = syllabus.lookalikes[rows] * (syllabus.given[rows] != AUDIT)
    return np.arange(len(rows)).repeat(np.diff(expected.cumsum().astype(int), prepend=0))


def with_decision(model: Model, decision: Decision, syllabus: Syllabus) -> Model:
    if isinstance(decision, SeveralTopics):  # an updated model has its newer classes last
        order = list(map(syllabus.examples.labels.index, model.classes))
        chances = decision.chances._replace(priors=decision.chances.priors.take(order, axis=1))
        decision = replace(decision, chances=chances, needed=decision.needed[order])
    known = [document for document in syllabus.documents if document.given != SURVEYED]
    familiarity, offsets = model.decision.familiarity, model.decision.offsets
    if TAUGHT in syllabus.given:  # a topic list does not show what the news is written like
        pooled = [*syllabus.pool.documents, *syllabus.earlier.documents]
        known = [*known, *pooled] if len(pooled) >= _ENOUGH_NEWS else []
    if known:
        familiarity = fit_familiarity(model, known)
    return replace(model, decision=replace(decision, familiarity=familiarity, offsets=offsets))


def none_share(syllabus: Syllabus) -> float:
    return float(syllabus.shares @ (np.array(syllabus.examples.labels) == NONE))


def _as_in_stream(syllabus: Syllabus, rows: Array) -> Array:
    """Weights: 1 for an audit, and the other labels shared between the classes as the stream is."""
    given, classes = syllabus.given[rows], syllabus.examples.classes[rows]
    audits = given == AUDIT
    weights = np.where(given == CORRECTION, _CORRECTION_WEIGHT, 1.0) * ~audits
    worth = min(weights.sum(), _CHOSEN_WORTH / (1 + (audits.sum() / _AUDITS_TO_HALVE) ** 2))
    # A class with a label or two held out says too little to carry a large share.
    if syllabus.examples.several:
        targets = syllabus.examples.targets[rows]
        weights *= targets @ (syllabus.shares / np.maximum(weights @ targets, 3))
    else:
        totals = np.bincount(classes, weights, len(syllabus.shares))
        weights *= (syllabus.shares / np.maximum(totals, 3))[classes]
    return np.asarray(audits + weights * worth / max(weights.sum(), 1e-9))
