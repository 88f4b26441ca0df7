"""What the contract promises of one stage. Each check raises if the promise is broken."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from tagtide.chain.batches import Batch, Examples
from tagtide.chain.document import Document
from tagtide.chain.state import as_saved
from tagtide.compiled.arrays import Matrix
from tagtide.testing import sample
from tagtide.testing.comparing import ROUNDING, alike, require, snapshot
from tagtide.testing.subjects import Subject
from tagtide.testing.trials import TRIALS, ServingTrial, TeacherTrial, Trial


def _trial(subject: Subject, labelled: list[Document] | None = None, soft: bool = False) -> Trial:
    return TRIALS[subject.kind](subject.chain, labelled or sample.TRAIN, sample.POOL, soft)


def _serving(subject: Subject) -> ServingTrial:
    return cast(ServingTrial, _trial(subject))


def _exercise(trial: Trial, documents: list[Document] = sample.TEST) -> None:
    if isinstance(trial, ServingTrial):
        trial.answers(trial.ready(), trial.question(documents))
    else:
        trial.learn()


def form_of_results(subject: Subject) -> None:
    _exercise(_trial(subject))


def leaves_itself_unchanged(subject: Subject) -> None:
    trial = _trial(subject)
    stage = trial.stage
    before = cast(dict[str, object], snapshot(stage))
    trial.learn()
    after = cast(dict[str, object], snapshot(stage))
    changed = [
        f"self.{key}" for key in after if key not in before or not alike(before[key], after[key])
    ]
    require(
        not changed,
        f"training changed {', '.join(changed)}; a model file keeps only what `fit` returns",
    )


def leaves_input_unchanged(subject: Subject) -> None:
    trial = _trial(subject)
    advice = "work on a copy, since other stages and folds use it too"
    before = snapshot(trial.material)
    state = trial.learn()
    require(alike(before, snapshot(trial.material)), f"training changed its input; {advice}")
    if isinstance(trial, ServingTrial):
        question = trial.question(sample.TEST)
        before = snapshot(question)
        trial.answers(trial.stage.loaded(state), question)
        require(alike(before, snapshot(question)), f"tagging changed its input; {advice}")


def one_seed_one_result(subject: Subject) -> None:
    require(
        alike(snapshot(_trial(subject).learn()), snapshot(_trial(subject).learn())),
        "two runs on the same input differ; take all randomness from `examples.seed`",
    )


def empty_documents(subject: Subject) -> None:
    _learns_and_tags(subject, sample.EMPTY)
    if subject.kind in ("recipe", "teacher"):  # the smallest pool that the core hands over
        TRIALS[subject.kind](subject.chain, sample.TRAIN, sample.EMPTY[:1]).learn()
    elif subject.kind != "classifier":  # which the core spares an empty batch
        _exercise(_trial(subject), [])


def unusual_text(subject: Subject) -> None:
    _learns_and_tags(subject, sample.ODD)


def _learns_and_tags(subject: Subject, documents: list[Document]) -> None:
    """Both as documents that are new to it, and among those that it trains on."""
    _exercise(TRIALS[subject.kind](subject.chain, sample.TRAIN, sample.POOL + documents), documents)
    labelled = [Document(d.text, d.title, d.html, label=sample.LABELS[0]) for d in documents]
    _exercise(_trial(subject, sample.TRAIN + labelled), sample.TEST + documents)


def two_labels(subject: Subject) -> None:
    _exercise(_trial(subject, [d for d in sample.TRAIN if d.label in sample.LABELS[:2]]))


def label_with_one_example(subject: Subject) -> None:
    _exercise(_trial(subject, [*sample.TRAIN, Document("暴雨 台风 storm", label="weather")]))


def soft_labels(subject: Subject) -> None:
    _exercise(_trial(subject, soft=True))


def alone_and_in_a_batch(subject: Subject) -> None:
    trial, documents = _serving(subject), sample.TEST[:6] + sample.EMPTY + sample.ODD
    ready = trial.ready()
    together = trial.answers(ready, trial.question(documents))
    for document, answer in zip(documents, together, strict=True):
        require(
            alike([answer], trial.answers(ready, trial.question([document])), ROUNDING),
            f"the answer for {document!r:.70} depends on the other documents, or on earlier calls",
        )


def columns_in_any_order(subject: Subject) -> None:
    trial = _serving(subject)
    ready, batch = trial.ready(), trial.question(sample.TEST)
    ascending = batch.matrix.sorted_indices()
    rows = np.repeat(np.arange(len(batch)), np.diff(ascending.indptr))
    order = np.lexsort((-ascending.indices, rows))
    parts = (ascending.data[order], ascending.indices[order], ascending.indptr.copy())
    one, other = (
        trial.answers(ready, Batch(matrix, batch.texts))
        for matrix in (ascending, Matrix(parts, shape=ascending.shape))
    )
    require(alike(one, other, ROUNDING), "its answer depends on the order of a row's columns")


def models_keep_apart(subject: Subject) -> None:
    trial = _serving(subject)
    ready = trial.ready()
    before = trial.answers(ready, trial.question(sample.TEST))
    other = _trial(subject, [d for d in sample.POOL if d.label in sample.LABELS[1:]])
    trial.stage.loaded(other.learn())
    require(
        alike(before, trial.answers(ready, trial.question(sample.TEST)), ROUNDING),
        "a second model changed the first one's answers; in `load`, give `self` new objects",
    )


def serves_without_its_files(subject: Subject) -> None:
    trial = _serving(subject)
    state = trial.learn()
    gone = {name: path / "gone" for name, path in files_of(trial.stage).items()}
    expected = trial.answers(trial.stage.loaded(state), trial.question(sample.TEST))
    advice = "read the file in `fit`, and return its contents"
    try:
        found = trial.answers(
            replace(trial.stage, **gone).loaded(state), trial.question(sample.TEST)
        )
    except OSError:
        found = []
    require(alike(expected, found, ROUNDING), f"tagging needs {', '.join(gone)}; {advice}")


def files_of(stage: Any) -> dict[str, Path]:
    options = {field.name: getattr(stage, field.name) for field in fields(stage) if field.init}
    return {name: value for name, value in options.items() if isinstance(value, Path)}


def update_equals_fit(subject: Subject) -> None:
    trial = _serving(subject)
    earlier, later = _without_last_label(trial.material)
    state = as_saved(trial.stage.fit(earlier))
    before = snapshot(state)
    updated = trial.stage.update(state, later)
    require(alike(before, snapshot(state)), "`update` changed the state that it was given")
    require(
        alike(_scores(trial, updated), _scores(trial, trial.stage.fit(trial.material)), ROUNDING),
        "an update with new terms and a new label differs from training on everything",
    )


def update_takes_back(subject: Subject) -> None:
    trial = _serving(subject)
    examples = trial.material
    kept, withdrawn = examples.take(np.arange(4, len(examples))), examples.take(np.arange(4))
    updated = trial.stage.update(trial.learn(), replace(withdrawn, targets=-withdrawn.targets))
    require(
        alike(_scores(trial, updated), _scores(trial, trial.stage.fit(kept)), ROUNDING),
        "an update with negative targets differs from training without those examples",
    )


def _scores(trial: ServingTrial, state: dict[str, Any]) -> list[Any]:
    return trial.answers(trial.stage.loaded(as_saved(state)), trial.question(sample.TEST))


def _without_last_label(examples: Examples) -> tuple[Examples, Examples]:
    """Examples that lack the last label and the last columns, and then the rest."""
    last = len(examples.labels) - 1
    is_early = (examples.classes != last) & (np.arange(len(examples)) % 3 > 0)
    early = examples.take(np.flatnonzero(is_early))
    early = early.keep_terms(np.arange(early.matrix.indices.max() + 1))
    early = replace(early, targets=early.targets[:, :last].copy(), labels=early.labels[:last])
    return early, examples.take(np.flatnonzero(~is_early))


def one_topic(subject: Subject) -> None:
    _exercise(_trial(subject, [d for d in sample.TRAIN if d.label == sample.LABELS[0]]))


def remembers_no_text(subject: Subject) -> None:
    trial = cast(TeacherTrial, _trial(subject))
    trial.learn()
    entries = trial.brief.memory.entries
    require(
        all(type(key) is str and type(value) is bytes for key, value in entries.items()),
        "its memory must map strings to bytes",
    )
    kept = b" ".join(key.encode() + value for key, value in entries.items())
    require(
        not any(document.title.encode() in kept for document in sample.POOL),
        "its memory holds a document's text; keep only what it made of it, under `brief.keys`",
    )
    trial.learn()  # the next round finds that memory


def guesses_mostly_right(subject: Subject) -> None:
    guesses = _trial(subject).learn()["guesses"]
    truth = np.array([sample.LABELS.index(document.label) for document in sample.POOL])
    guessed = guesses.any(axis=1)
    require(
        guessed.any() or subject.kind == "recipe", "it has no belief about any of the easy news"
    )
    right = np.count_nonzero((guesses.argmax(axis=1) == truth)[guessed])
    require(
        right >= sample.PASS_MARK * guessed.sum(),
        f"only {right} of its {guessed.sum()} guesses on easy news are right",
    )
