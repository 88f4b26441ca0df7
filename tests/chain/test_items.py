"""What Python callers really pass."""

import pickle

import numpy as np
import pytest

import tagtide
from tagtide import Document

TEXT = "央行利率"


class Frame:
    """Behaves as a pandas data frame does."""

    columns = ("text",)

    def __iter__(self):
        return iter(self.columns)

    def to_dict(self, orient):
        return [{"text": TEXT, "title": float("nan")}]


@pytest.mark.parametrize(
    "given",
    [{"text": TEXT}, [{"title": TEXT, "url": 1}], Frame(), np.array([TEXT]), Document(TEXT, None)],
)
def test_any_holder_of_a_text_is_tagged_as_the_text(model, given):
    assert model.tag(given) == model.tag(TEXT)


def test_a_gap_abstains_and_keeps_its_place(model):
    assert [tag.label for tag in model.tag([None, TEXT, float("nan")])] == ["", "财经", ""]


@pytest.mark.parametrize(
    ("given", "cause"), [(TEXT.encode(), "decode"), ({"body": TEXT}, "body"), ([7], "not 7")]
)
def test_what_is_not_text_is_named(model, given, cause):
    with pytest.raises(TypeError, match=cause):
        model.tag(given)


def test_a_minimum_score_in_percent_is_refused(model, news):
    with pytest.raises(tagtide.TagtideError, match="from 0 to 1"):
        tagtide.evaluate(model, news, min_score=80)
    with pytest.raises(tagtide.TagtideError, match="from 0 to 1"):
        model.tag(TEXT, min_score=80)


def test_a_model_goes_to_another_process(model):
    assert pickle.loads(pickle.dumps(model)).tag(TEXT) == model.tag(TEXT)


def test_options_may_be_numpy_numbers(news):
    options = {"classifier.c": np.float32(0.5), "tokenizer.lead": np.int64(9)}
    chain = tagtide.train(news, options=options).chain
    assert (chain.classifier.c, chain.tokenizer.lead) == (0.5, 9)


@pytest.mark.parametrize(
    "corpus",
    [
        np.array([("央行利率", "0"), ("国足联赛", "1")]),
        [Document("央行利率", title=None, label=0), Document("国足联赛", label=np.int64(1))],
    ],
)
def test_training_takes_arrays_and_numbers_as_labels(corpus):
    assert tagtide.train(corpus).tag(TEXT)[0].label == "0"
