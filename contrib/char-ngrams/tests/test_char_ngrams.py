import random

import pytest
from sklearn.feature_extraction.text import CountVectorizer

import tagtide
from tagtide.testing import assert_conforms
from tagtide_char_ngrams import CharNgrams

NEWS = [("サッカーの試合", "sport"), ("野球の試合", "sport"), ("銀行の金利", "money")]


def test_it_keeps_the_contract():
    assert_conforms("tagtide-char-ngrams")


@pytest.mark.parametrize(("shortest", "longest"), [(1, 1), (1, 2), (2, 4)])
def test_it_finds_the_ngrams_that_scikit_learn_finds(shortest, longest):
    oracle = CountVectorizer(analyzer="char", ngram_range=(shortest, longest)).build_analyzer()
    chance = random.Random(0)
    for length in range(12):
        text = "".join(chance.choices("央行降息ab𠮷", k=length))
        assert CharNgrams(shortest=shortest, longest=longest).split(text) == oracle(text)


def test_its_chain_tags_a_language_that_has_no_dictionary_here():
    model = tagtide.train(NEWS, chain="char-ngrams")
    assert [tag.label for tag in model.tag(["サッカー", "金利"])] == ["sport", "money"]


def test_an_empty_range_is_refused_before_training():
    with pytest.raises(tagtide.TagtideError, match=r"char-ngrams.*shortest \(3\) is above"):
        tagtide.train(NEWS, chain="char-ngrams", options={"tokenizer.shortest": 3})
