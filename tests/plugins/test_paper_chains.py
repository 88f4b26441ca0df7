import numpy as np
import pytest

import tagtide
from tagtide.chain.spec import load_chain
from tagtide.errors import ChainError
from tests.support.news import make_news

CHAINS = ["bp-knn", "graph-knn", "incremental-nb", "wcnb", "sa-svm", "nb", "knn", "centroid"]


@pytest.mark.parametrize("chain", CHAINS)
def test_one_seed_gives_one_model_that_tags_from_its_file(chain, news, tmp_path):
    model = tagtide.train(news, chain=chain, seed=3)
    assert tagtide.train(news, chain=chain, seed=3).to_bytes() == model.to_bytes()
    model.save(tmp_path / "model")
    unseen = make_news(10, seed=1)
    tags = tagtide.load(tmp_path / "model").tag(unseen)
    assert np.mean([tag.label == d.label for tag, d in zip(tags, unseen, strict=True)]) >= 0.95
    assert tags == [model.tag([document])[0] for document in unseen]


@pytest.mark.parametrize("chain", CHAINS)
def test_two_documents_are_enough(chain):
    model = tagtide.train([("今天足球比分", "体育"), ("今天央行利率", "财经")], chain=chain)
    assert [tag.label for tag in model.tag(["足球", "央行利率", ""])] == ["体育", "财经", ""]


@pytest.mark.parametrize("chain", CHAINS)
def test_two_hundred_labels(chain):
    pairs = [(f"topic{n} theme{n} extra{k} news", f"label{n}") for n in range(200) for k in (0, 1)]
    quick = {"classifier.evaluations": 2} if chain == "sa-svm" else {}
    tags = tagtide.train(pairs, chain=chain, options=quick).tag(
        f"topic{n} theme{n}" for n in range(200)
    )
    assert [tag.label for tag in tags] == [f"label{n}" for n in range(200)]


@pytest.mark.parametrize(
    ("chain", "option"),
    [
        ("knn", "max_documents"),
        ("graph-knn", "max_documents"),
        ("sa-svm", "max_documents"),
        ("sa-svm", "search_documents"),
    ],
)
def test_a_large_corpus_is_sampled_and_the_summary_says_so(chain, option, news):
    model = tagtide.train(news, chain=chain, options={f"classifier.{option}": 40})
    assert any(option in note and "40 of the 120" in note for note in model.notes)


def test_stages_of_different_papers_mix(news):
    members = ["complement-nb", "rbf-svm", "graph-knn"]
    options = {"reader": "html-tags", "classifier": {"name": "blend", "members": members}}
    assert tagtide.train(news, chain="wcnb", options=options).tag("医院疫苗")[0].label == "健康"


@pytest.mark.parametrize(
    ("chain", "options", "message"),
    [
        ("bp-knn", {"classifier.weights": [1]}, "blend.*2 members and 1 weights"),
        ("bp-knn", {"classifier.weights": [0, 0]}, "blend.*every weight is 0"),
        ("bp-knn", {"classifier.members": []}, "blend.*members is empty"),
        ("bp-knn", {"classifier.members.0.hidden": 0}, r"classifier\.members\.0\.hidden"),
        ("bp-knn", {"reader.weights": {"<b>": 1}}, "html-tags.*not a tag's name"),
        ("knn", {"classifier.k": "all", "classifier.by_similarity": False}, "knn.*largest label"),
        ("sa-svm", {"classifier.c_range": [10, 1]}, "annealed-svm.*c_range"),
        ("sa-svm", {"classifier.min_temperature": 1}, "annealed-svm.*min_temperature"),
        ("sa-svm", {"classifier.max_documents": 10**6}, "max_documents.*25000"),
        ("incremental-nb", {"recipe.voter": "knn"}, r"recipe\.voter.*Updatable"),
    ],
)
def test_a_bad_option_is_refused_before_training(chain, options, message):
    with pytest.raises(ChainError, match=message):
        load_chain(chain, options)
