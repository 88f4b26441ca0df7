"""From a corpus to a model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import TypeAlias, cast

from tagtide.chain.document import Document
from tagtide.chain.model import Model
from tagtide.chain.registry import registry
from tagtide.chain.spec import load_chain
from tagtide.chain.stages import Chain, Teacher
from tagtide.chain.topics import NONE, TopicRow
from tagtide.corpus import Source, read_labelled, read_topics, read_unlabelled
from tagtide.corpus.labels import label_key, tidy
from tagtide.errors import ConfigError, CorpusError
from tagtide.learning.consulting import USUAL_TEACHER, Tuition, load_teacher
from tagtide.learning.memory import CachedMemory
from tagtide.learning.precision import check_precision, sampled_cut
from tagtide.learning.rounds import Outcome, run_round
from tagtide.learning.validation import ENOUGH_HELD_OUT

TopicList: TypeAlias = str | PathLike[str] | Mapping[str, Iterable[str]] | Iterable[str | TopicRow]

_HELD_OUT_FOR_A_CUT = 10_000  # with fewer, caution costs much of what could be published


def train(
    corpus: Source | None = None,
    *,
    chain: str | PathLike[str] | Chain = "default",
    unlabeled: Source | None = None,
    seed: int = 0,
    options: Mapping[str, object] | None = None,
    precision: float | None = None,
    force: bool = False,
    topics: TopicList | None = None,
    teacher: str | PathLike[str] | Teacher | None = None,
) -> Model:
    """Train on a file, a folder, or `(text, label)` pairs. One seed gives one model.

    A label is a topic, or a list of topics.

    `unlabeled` is a sample of the stream. It shows what fits no topic, and a recipe learns from it
    if the gate finds that this helps; `force` runs the chain's own recipe in any case. With
    `precision`, the model is `unsure` where its tags would be right less often than that.
    `options` overrides parts of the chain, as in `{"classifier.c": 0.5}`.

    With `topics`, a file or each name's keywords, a `teacher` labels the unlabeled news, and no
    corpus is needed.
    """
    check_precision(precision)
    if corpus is None and topics is None:
        raise ConfigError("there is nothing to learn from; give a labelled corpus, or a topic list")
    built, labelled = load_chain(chain, options), [] if corpus is None else read_labelled(corpus)
    listed = _with_labelled(() if topics is None else _rows(topics), labelled)
    tuition = None
    if topics is not None or teacher or built.teacher:
        chosen = teacher or built.teacher or USUAL_TEACHER
        chosen = chosen if isinstance(chosen, Teacher) else load_teacher(chosen)
        if (
            unlabeled is None
            and (teacher or topics)
            and (name := registry().name_of(chosen)) != USUAL_TEACHER
        ):
            raise ConfigError(f"the teacher {name!r} has nothing to label; give unlabeled news")
        tuition = Tuition(chosen, listed, CachedMemory(registry().name_of(chosen)))
    outcome = run_round(
        built,
        labelled,
        [] if unlabeled is None else read_unlabelled(unlabeled),
        seed=seed,
        declared=listed,
        tuition=tuition,
        force=force,
        held_out=_HELD_OUT_FOR_A_CUT if precision else ENOUGH_HELD_OUT,
    )
    model = cast(Model, outcome.model)  # there is no incumbent to keep
    if unlabeled is not None or outcome.findings:
        model.notes += _remarks(model, outcome)
    if precision:
        model = _cut(model, precision)
    return model


def _rows(topics: TopicList) -> Sequence[TopicRow]:
    if isinstance(topics, str | PathLike):
        return read_topics(topics)
    if isinstance(topics, Mapping):
        topics = [
            TopicRow(name, (words,) if isinstance(words, str) else tuple(words))
            for name, words in topics.items()
        ]
    rows = [TopicRow(each) if isinstance(each, str) else each for each in topics]
    return [row._replace(name=tidy(row.name)) for row in rows]


def _with_labelled(rows: Sequence[TopicRow], labelled: Sequence[Document]) -> dict[str, TopicRow]:
    """Every topic by its name, which is spelt as the labels spell it."""
    names = dict.fromkeys(topic for document in labelled for topic in document.topics)
    spelt = {label_key(name): name for name in names}
    topics = {name: TopicRow(name) for name in names if name != NONE}
    for row in rows:
        if label_key(row.name) in ("", NONE):
            raise CorpusError(f"{row.name!r} cannot be a topic's name")
        name = spelt.setdefault(label_key(row.name), row.name)
        topics[name] = row._replace(name=name)
    return topics


def _remarks(model: Model, outcome: Outcome) -> list[str]:
    share = round(outcome.findings.none_share, 2) if outcome.findings else model.decision.none_share
    return [
        *([f"about {share:.0%} of the unlabeled news fits none of the topics"] if share else []),
        f"recipe: {outcome.recipe}; {outcome.reason}",
        *(f"skipped {each.recipe}: {each.error}" for each in outcome.scores if each.error),
        *(outcome.findings.remarks() if outcome.findings else ()),
    ]


def _cut(model: Model, precision: float) -> Model:
    cut = sampled_cut(model, precision)
    if cut.audits_needed:
        raise CorpusError(
            f"{len(model.decision.sample):,} held-out labels show no cut that is right "
            f"{precision:.1%} of the time; ask for a lower precision, or label more documents"
        )
    note = (
        f"precision {precision:g}: unsure below a score of {cut.threshold:.3f}, which publishes "
        f"{cut.coverage:.0%} of news like the corpus"
    )
    decision = replace(model.decision, cut=cut.threshold, precision=precision)
    return replace(model, decision=decision, notes=[*model.notes, note])
