"""A teacher's place in a round.

While many topics have next to no labels, nothing can judge it, and it trains the model alone. From
then on it is a candidate like any other. Once every topic is well labelled, it is not asked.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec.structs import replace as changed

from tagtide.chain.calibration import Calibration
from tagtide.chain.document import Document
from tagtide.chain.registry import registry
from tagtide.chain.topics import NONE, TopicRow, lineage
from tagtide.compiled.arrays import Array
from tagtide.errors import CorpusError
from tagtide.learning.admission import FEWEST_EXAMPLES
from tagtide.learning.candidates import TEACHER, TEACHING_WORK, Candidate
from tagtide.learning.consulting import USUAL_TEACHER, Advice, Tuition, consult, counts_of
from tagtide.learning.counting import LONELY
from tagtide.learning.survey import with_none_class
from tagtide.learning.syllabus import TAUGHT, Pool, Syllabus
from tagtide.text.mentions import without_mentions

_FEW_LABELS, _PLENTY = 5, 200  # of a topic
_JUDGEABLE = 2 / 3  # of the topics must have more than few labels
_STAND_INS = 60
_LEAST_NONE = 0.03  # of a teacher's beliefs, for the model to learn `(none)` from them
_NEWS = 0.1  # of the pool, to be worth a new model
_POORER = 0.8
_WELL_FOUND, _SHARPNESSES = 200, (0.5, 1.55)


@dataclass(frozen=True)
class Tutored:
    syllabus: Syllabus
    advice: Advice
    pool: Pool
    candidate: Candidate
    alone: bool
    news: str  # why a model that the teacher taught before is out of date, if it is

    def calibration(self) -> Calibration:
        """For want of labels to fit one to: the more the teacher found, the surer the model."""
        beliefs = self.advice.beliefs[self.pool.rows, :-1]
        found = np.minimum(np.count_nonzero(beliefs, axis=0) / _WELL_FOUND, 1).mean()
        return Calibration(float(np.interp(np.sqrt(found), (0, 1), _SHARPNESSES)), 1.0)


def engaged(
    tuition: Tuition, labelled: Sequence[Document], declared: Collection[str]
) -> Tuition | None:
    """With the topics that a model can give, if the teacher has anything to add to their labels."""
    sizes = _sizes(labelled)
    parents = {above for topic in tuition.topics.values() for above in lineage(topic.name)[:-1]}
    topics = {
        key: topic
        for key, topic in tuition.topics.items()
        if sizes[topic.name] >= FEWEST_EXAMPLES
        or (topic.name in declared and topic.name not in parents)
    }
    by_keywords = registry().name_of(tuition.teacher) == USUAL_TEACHER

    def can_gain(topic: TopicRow) -> bool:
        more_than_a_name = topic.keywords or topic.description or not by_keywords
        return sizes[topic.name] < (_PLENTY if more_than_a_name else _FEW_LABELS)

    return replace(tuition, topics=topics) if any(map(can_gain, topics.values())) else None


def barely_labelled(tuition: Tuition, labelled: Sequence[Document]) -> list[TopicRow]:
    """In a project with many labels, a topic that has only a name and a few is merely rare."""
    sizes, is_young = _sizes(labelled), len(labelled) < 2 * _FEW_LABELS * len(tuition.topics)
    return [
        topic
        for topic in tuition.topics.values()
        if sizes[topic.name]
        < (_FEW_LABELS if is_young or topic.keywords or topic.description else 1)
    ]


def tutored(
    syllabus: Syllabus,
    tuition: Tuition,
    lacking: Sequence[TopicRow],
    study: Callable[[Syllabus], Syllabus],
) -> Tutored:
    """`lacking` are the barely labelled topics. `study` reads the pool by the labels."""
    fresh, earlier = (pool.within(TEACHING_WORK) for pool in (syllabus.pool, syllabus.earlier))
    advice = consult(tuition, syllabus.chain, fresh.counted, np.union1d(fresh.rows, earlier.rows))
    pool = earlier if _is_poorer(advice, fresh, earlier) else fresh
    notes = [note for note in syllabus.examples.notes if not note.startswith(LONELY)]
    syllabus = replace(syllabus, examples=replace(syllabus.examples, notes=notes))
    alone = len(lacking) > (1 - _JUDGEABLE) * len(tuition.topics)
    syllabus = _with_none(syllabus, advice, pool) if alone else syllabus
    is_lone = len(syllabus.examples.labels) == 1
    if is_lone and lacking and np.count_nonzero(advice.beliefs[pool.rows, 0]) < _FEW_LABELS:
        raise CorpusError(
            f"too little of the unlabeled news is seen to be about {lacking[0].name}, the only "
            "topic; give more news, keywords or labels"
        )
    if is_lone or not alone:
        # So that the other candidates, and the search for what fits no topic, know these too.
        syllabus = study(_with_stand_ins(syllabus, advice, pool, [each.name for each in lacking]))
    name, hints = f"{TEACHER}{advice.teacher}", advice.hints(syllabus.examples.labels)
    candidate = Candidate(syllabus, name, syllabus.pool if syllabus.gathered else pool, hints)
    return Tutored(syllabus, advice, pool, candidate, alone, _news(advice, pool, earlier))


def _sizes(labelled: Sequence[Document]) -> Counter[str]:
    return Counter(topic for document in labelled for topic in document.topics)


def _is_poorer(advice: Advice, fresh: Pool, earlier: Pool) -> bool:
    """As when the stream has turned to one topic, or to spam."""
    now, before = (advice.beliefs[pool.rows, :-1].sum(axis=0) + 1 for pool in (fresh, earlier))
    return bool(np.log(now / before).mean() < np.log(_POORER))


def _news(advice: Advice, pool: Pool, earlier: Pool) -> str:
    if advice.is_new:
        return "the teacher has seen more documents"
    return "the pool has new documents" * (
        len(np.setdiff1d(pool.rows, earlier.rows)) > _NEWS * len(pool)
    )


def _with_none(syllabus: Syllabus, advice: Advice, pool: Pool) -> Syllabus:
    totals = advice.beliefs[pool.rows].sum(axis=0)
    if totals[-1] > max(_LEAST_NONE * totals.sum(), 1):
        examples = with_none_class(syllabus.examples)
        shares = np.pad(syllabus.shares, (0, len(examples.labels) - len(syllabus.shares)))
        syllabus = replace(syllabus, examples=examples, shares=shares)
        return _with_stand_ins(syllabus, advice, pool, [NONE])
    return syllabus


def _with_stand_ins(syllabus: Syllabus, advice: Advice, pool: Pool, names: list[str]) -> Syllabus:
    """With some of the documents that the teacher gives these classes, as examples.

    Without their keywords, they stand for the topic's other documents too.
    """
    classes = syllabus.examples.labels
    hints: Array = advice.hints(classes)[pool.rows]
    targets, likeliest = np.zeros_like(hints), hints.argmax(axis=1)
    for column in map(classes.index, names):
        sure = hints[:, column] * (likeliest == column)
        rows = np.argsort(-sure, kind="stable")[:_STAND_INS]
        targets[rows, column] = sure[rows]
    rows, documents = np.flatnonzero(targets.any(axis=1)), pool.documents
    found = [changed(documents[row], label=classes[likeliest[row]], given=TAUGHT) for row in rows]
    words = [word for topic in advice.topics if topic.name in names for word in topic.words]
    counts = pool.counts.take(rows)
    if len(classes) > 1:  # a lone topic gathers its like by them
        counts = counts_of(pool.counted, without_mentions(counts.texts, words))
    return replace(
        syllabus,
        examples=syllabus.examples.with_guesses(counts, targets[rows]),
        documents=syllabus.documents + found,
        given=np.append(syllabus.given, np.full(len(rows), TAUGHT, object)),
        surplus=np.pad(syllabus.surplus, (0, len(rows))),
    )
