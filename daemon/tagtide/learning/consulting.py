"""Asks a teacher about the pool, once a round."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np

from tagtide.chain.batches import Batch, keep_columns
from tagtide.chain.brief import Brief, Memory
from tagtide.chain.document import Document
from tagtide.chain.fitted import Blame
from tagtide.chain.identity import fingerprints
from tagtide.chain.options import build_stage, stage
from tagtide.chain.registry import registry
from tagtide.chain.spec import names_a_file, read_toml
from tagtide.chain.stages import Chain, Recipe, Teacher
from tagtide.chain.topics import NONE, TopicRow
from tagtide.compiled.arrays import Array
from tagtide.errors import TagtideError
from tagtide.learning.counting import Counted, count_documents
from tagtide.learning.fitting import fit
from tagtide.learning.syllabus import TAUGHT
from tagtide.learning.teaching import check_guesses, guess

USUAL_TEACHER = "keywords"
GUIDED = "guided"  # the recipe that refines a teacher's beliefs


def load_teacher(source: str | PathLike[str]) -> Teacher:
    """By its name, or from a TOML file that holds its `name` and options."""
    if names_a_file(source):
        path = Path(source)
        return build_stage(
            Teacher, read_toml(path, Teacher.kind), str(path), path.absolute().parent
        )
    return stage(Teacher, str(source))


@dataclass(frozen=True)
class Tuition:
    """A teacher, and the topics by their IDs."""

    teacher: Teacher
    topics: Mapping[str, TopicRow]
    memory: Memory = field(default_factory=Memory)
    lenient: bool = False  # if the teacher fails, go by the keywords


@dataclass(frozen=True, eq=False)
class Advice:
    teacher: str  # the one that gave it
    beliefs: Array  # each unlabeled document × `names`
    topics: Sequence[TopicRow]
    trouble: str
    is_new: bool  # the teacher has learned of more documents

    @property
    def names(self) -> list[str]:
        return [*(topic.name for topic in self.topics), NONE]

    def hints(self, classes: Sequence[str]) -> Array:
        """The beliefs, with a column for each class."""
        columns = {name: column for column, name in enumerate(self.names)}
        padded = np.pad(self.beliefs, ((0, 0), (0, 1)))
        return padded[:, [columns.get(name, -1) for name in classes]]


def definition(topic: TopicRow) -> Document:
    """All that is known of a topic before any document is."""
    text = "\n".join([topic.name, *topic.keywords, topic.description])
    return Document(text.strip(), label=topic.name, given=TAUGHT)


def consult(tuition: Tuition, chain: Chain, counted: Counted, rows: Array) -> Advice:
    """About these rows of the unlabeled documents."""
    brief = make_brief(tuition, chain, counted, rows)
    teacher, known = tuition.teacher, list(map(brief.memory.get, brief.keys))
    try:
        given = advised(teacher, brief)
    except TagtideError as error:
        if not tuition.lenient:
            raise
        brief.warn(str(error))
        given = advised(teacher := stage(Teacher, USUAL_TEACHER), brief)
    beliefs = np.zeros((len(counted.unlabeled), given.shape[1]), np.float32)
    beliefs[rows] = given
    is_new = known != list(map(brief.memory.get, brief.keys))
    return Advice(
        registry().name_of(teacher), beliefs, brief.topics, "; ".join(brief.troubles), is_new
    )


def advised(teacher: Teacher, brief: Brief) -> Array:
    if len(brief.pool) == 0:
        return brief.no_beliefs()
    with Blame(teacher):
        return check_guesses(teacher.advise(brief), brief.no_beliefs().shape)


def counts_of(counted: Counted, texts: Sequence[str]) -> Batch:
    known = counted.labelled.vocabulary
    batch = count_documents(counted.finder, list(map(Document, texts)), known)[0]
    return Batch(keep_columns(batch.matrix, np.arange(len(known))), batch.texts)


def make_brief(tuition: Tuition, chain: Chain, counted: Counted, rows: Array) -> Brief:
    topics = list(tuition.topics.values())
    pool, names = counted.unlabeled.take(rows), [*(topic.name for topic in topics), NONE]
    nothing = np.zeros((0, len(names)), np.float32)
    blank = replace(counted.labelled.take(rows[:0]), targets=nothing, labels=names, notes=[])

    count = partial(counts_of, counted)

    def refine(beliefs: Array) -> Array:
        defined = count([definition(topic).text for topic in topics])
        labelled = blank.with_guesses(defined, np.eye(len(topics), len(names), dtype=np.float32))
        used = np.flatnonzero(
            labelled.targets.any(axis=0) | beliefs.any(axis=0) | (len(names) == 2)
        )
        labelled = replace(labelled, targets=labelled.targets[:, used], labels=names[: len(used)])
        recipe, refined = stage(Recipe, GUIDED, weight=1.0), np.zeros_like(beliefs)
        refined[:, used] = guess(chain, recipe, labelled, pool, beliefs[:, used])[1]
        return refined

    documents = [counted.documents[row] for row in rows + len(counted.labelled)]
    return Brief(
        topics=topics,
        topic_ids=list(tuition.topics),
        pool=pool,
        keys=list(map(str, fingerprints(documents).tolist())),
        memory=tuition.memory,
        count=count,
        student=lambda counts, beliefs: fit(chain, blank.with_guesses(counts, beliefs)).score,
        refine=refine,
        seed=blank.seed,
    )
