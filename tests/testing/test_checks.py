"""Each check fails on a stage that breaks its promise, and passes that stage's sound parent."""

import copy
from dataclasses import field
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from tagtide.chain.registry import registry
from tagtide.errors import TagtideError
from tagtide.plugin import (
    Classifier,
    Passages,
    Reader,
    Recipe,
    Selector,
    Spans,
    Tokenizer,
    UpdatableClassifier,
    Weighter,
    hookimpl,
    register,
    with_values,
)
from tagtide.testing import assert_conforms, run_checks
from tests.support.packages import declare

calls = count(1)
BREACHES = []


def breaks(check, message=""):
    def note(stage):
        BREACHES.append(pytest.param(stage, check, message, id=f"{stage.__name__}: {check}"))
        return stage

    return note


@pytest.fixture(autouse=True)
def _own_registry(monkeypatch):
    for part in ("stages", "chains"):
        monkeypatch.setattr(registry(), part, copy.copy(getattr(registry(), part)))


def offer(stage, chains=()):
    class Plugin:
        @hookimpl
        def register_stages(self):
            return {"subject": stage}

        @hookimpl
        def register_chains(self):
            return dict(chains)

    register(Plugin())


def failures(*names, **more):
    return {r.check: r.failure for r in run_checks(*names, **more) if r.failure}


class Body(Reader):
    def passages(self, document):
        yield document.text, 1.0


class Words(Tokenizer):
    def split(self, text):
        return text.split()


class Everything(Selector):
    def select(self, examples):
        return np.arange(len(examples.vocabulary))


class Roots(Weighter):
    def weigh(self, counts):
        return with_values(counts, np.sqrt(counts.data))


class Sums(Classifier):
    def fit(self, examples):
        return {"sums": examples.matrix.T @ examples.targets}

    def score(self, batch):
        return batch.matrix @ self.state["sums"]


class Updatable(Sums, UpdatableClassifier):
    def update(self, state, examples):
        sums, (terms, labels) = self.fit(examples)["sums"], state["sums"].shape
        sums[:terms, :labels] += state["sums"]
        return {"sums": sums}


class Guesser(Recipe):
    def teach(self, lesson):
        labelled = lesson.labelled
        scores = lesson.unlabeled.matrix @ (labelled.matrix.T @ labelled.targets)
        return np.eye(len(labelled.labels))[scores.argmax(axis=1)]


@breaks("form of results", "float32, not list")
class ListsForArrays(Reader):
    def read(self, documents):
        texts = [document.text for document in documents]
        return Passages(texts, [1.0] * len(texts), np.arange(len(texts) + 1))


@breaks("form of results", "not a string")
class UnsplitText(Tokenizer):
    def split(self, text):
        return text


@breaks("form of results", "outside its codes")
class SpansTooLong(Words):
    def tokenize(self, text):
        (spans,) = super().tokenize(text)
        return [spans._replace(ends=spans.ends + 1)]


@breaks("form of results", "not there")
class NegativeColumn(Selector):
    def select(self, examples):
        return np.array([0, -1])


@breaks("form of results", "not a finite number")
class Infinite(Weighter):
    def weigh(self, counts):
        return with_values(counts, counts.data * np.inf)


@breaks("form of results", "gave the shape")
class WinnersOnly(Sums):
    def score(self, batch):
        return super().score(batch).argmax(axis=1)


@breaks("form of results", "cannot be saved")
class ObjectInState(Sums):
    def fit(self, examples):
        return {**super().fit(examples), "estimator": object()}


@breaks("form of results", "at most 1")
class Overconfident(Guesser):
    def teach(self, lesson):
        return 2 * super().teach(lesson)


@breaks("leaves itself unchanged", "self.boost")
class LearnsOnSelf(Sums):
    def fit(self, examples):
        self.boost = 2.0
        return super().fit(examples)


@breaks("leaves its input unchanged", "training changed")
class HalvesTargets(Sums):
    def fit(self, examples):
        examples.targets *= 0.5
        return super().fit(examples)


@breaks("leaves its input unchanged", "tagging changed")
class ScalesInPlace(Sums):
    def score(self, batch):
        batch.matrix.data *= 2
        return super().score(batch)


@breaks("one seed, one model")
class Unseeded(Everything):
    def select(self, examples):
        return np.delete(super().select(examples), next(calls) % 50)


@breaks("empty documents", f"{Path(__file__).name}:")
class FirstCharacter(Words):
    def split(self, text):
        return [text[0], *super().split(text)]


@breaks("empty documents")
class NeedsKnownTerms(Guesser):
    def teach(self, lesson):
        return super().teach(lesson) * (1 / lesson.unlabeled.matrix.nnz)


@breaks("unusual text", "UnicodeEncodeError")
class OnlyGbk(Tokenizer):
    def split(self, text):
        return text.encode("gbk").decode("gbk").split()


@breaks("two labels", "gave the shape")
class OneMarginForTwoLabels(Sums):
    def score(self, batch):
        scores = super().score(batch)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


@breaks("a label with one example", "ZeroDivisionError")
class SampleVariance(Sums):
    def fit(self, examples):
        return {**super().fit(examples), "n": 1 / (min(np.bincount(examples.classes).tolist()) - 1)}


@breaks("soft labels")
class OnlyOnes(Sums):
    def fit(self, examples):
        _, classes = np.nonzero(examples.targets == 1)
        return {"sums": examples.matrix.T @ np.eye(len(examples.labels))[classes]}


@breaks("alone and in a batch")
class ScaledByBatch(Weighter):
    def weigh(self, counts):
        return with_values(counts, counts.data / counts.data.max(initial=1))


@breaks("alone and in a batch")
class SkipsSeenTerms(Tokenizer):
    def tokenize(self, text):
        seen, lists = set(), []
        for string in text.strings():
            lists.append([word for word in string.split() if word not in seen])
            seen.update(lists[-1])
        return [Spans.of(lists)]


@breaks("columns in any order")
class FavoursFirstColumn(Weighter):
    def weigh(self, counts):
        values = counts.data.copy()
        values[counts.indptr[:-1][np.diff(counts.indptr) > 0]] *= 2
        return with_values(counts, values)


@breaks("two models keep apart")
class SharesItsState(Sums):
    state: dict = field(default_factory=dict, init=False)

    def load(self, state):
        self.state.update(state)


@breaks("serves without its files", "needs words")
class ReadsFileToServe(Words):
    words: Path = Path(__file__)

    def load(self, state):
        self.text = self.words.read_bytes()


@breaks("update equals fit", "differs from training")
class Forgetful(Updatable):
    def update(self, state, examples):
        return super().update({"sums": 0.9 * state["sums"]}, examples)


@breaks("update takes back")
class NeverForgets(Updatable):
    def fit(self, examples):
        return {"sums": examples.matrix.T @ examples.targets.clip(0)}


@breaks("learns easy news")
class LowestWins(Sums):
    def score(self, batch):
        return -super().score(batch)


@breaks("learns easy news", "guesses")
class ShiftedGuesses(Guesser):
    def teach(self, lesson):
        return np.roll(super().teach(lesson), 1, axis=1)


@breaks("save and load")
class ShiftsAtEachLoad(Sums):
    def load(self, state):
        self.state = {"sums": state["sums"] * (1 + next(calls) % 2)}


@pytest.mark.parametrize("stage", [Body, Words, Everything, Roots, Sums, Updatable, Guesser])
def test_a_sound_stage_passes(stage):
    offer(stage)
    assert_conforms("subject")


@pytest.mark.parametrize(("stage", "check", "message"), BREACHES)
def test_a_check_catches_its_breach(stage, check, message):
    offer(stage)
    assert message in failures("subject")[check]


@pytest.mark.parametrize(
    ("stage", "check"),
    [(Unseeded, "one seed, one model"), (ScaledByBatch, "alone and in a batch")],
)
def test_a_chain_is_checked_as_a_whole(stage, check, tmp_path):
    (tmp_path / "c.toml").write_text(f'{stage.kind} = "subject"\nclassifier = "nb"')
    offer(stage, {"whole": tmp_path / "c.toml"})
    assert check in failures("whole")


def test_the_assertion_names_the_stage_and_the_check():
    offer(LowestWins)
    with pytest.raises(AssertionError, match="classifier subject: learns easy news: a chain"):
        assert_conforms("subject")


class Signed(Sums):
    sign: int

    def score(self, batch):
        return self.sign * super().score(batch)


def test_a_required_option_is_asked_for_and_can_be_given():
    offer(Signed)
    assert "--set" in failures("subject")["builds"]
    assert failures("subject", options={"sign": 1}) == {}
    assert list(failures("subject", options={"classifier.sign": -1})) == ["learns easy news"]


def test_a_required_option_can_come_from_a_chain(tmp_path):
    (tmp_path / "c.toml").write_text('classifier = {name = "subject", sign = -1}')
    offer(Signed, {"whole": tmp_path / "c.toml"})
    assert list(failures("subject")) == ["learns easy news"]


def test_an_unknown_name_is_an_error_and_not_a_pass():
    with pytest.raises(TagtideError, match="did you mean 'jieba'"):
        assert_conforms("jiebba")


HASHING = """
from tagtide.plugin import Tokenizer, hookimpl

class Hashing(Tokenizer):
    def split(self, text):
        return [str(hash(word)) for word in text.split()]

@hookimpl
def register_stages():
    return {"hashing": Hashing}
"""


def test_a_stage_that_only_works_in_one_process_is_caught(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", declare(tmp_path, "hashing", HASHING))
    done = cli("plugin", "check", "hashing", ok=False)
    (failed,) = [line for line in done.stdout.splitlines() if "FAILED" in line]
    assert "another process" in failed
    assert "hashing failed 1 of" in done.stderr
