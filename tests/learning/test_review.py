import random

import pytest

import tagtide
from tagtide import Document
from tagtide.learning.review import most_useful
from tests.support.topics import USUAL, accuracy, stories

LABELLED, POOL, TEST = stories(10, seed=1), stories(300, seed=2), stories(300, seed=3)


@pytest.fixture(scope="module")
def novice():
    return tagtide.train(LABELLED)


def test_its_choice_teaches_more_than_chance(novice):
    def after(picks):
        return accuracy(tagtide.train(LABELLED + picks), TEST)

    chance = [after(random.Random(seed).sample(POOL, 40)) for seed in range(3)]
    assert after(most_useful(novice, POOL, 40)) > max(chance)


def test_an_unknown_topic_comes_before_what_the_model_knows():
    expert = tagtide.train(POOL)
    pool = stories(20, seed=4, topics=[*USUAL, "jobs"])
    assert [each.label for each in most_useful(expert, pool, 3)] == ["jobs"] * 3


def test_a_flood_of_near_copies_takes_few_places(novice):
    flood = [Document(f"buy cheap pills now offer {n}", label="spam") for n in range(2000)]
    picks = most_useful(novice, flood + POOL, 20)
    assert [each.label for each in picks].count("spam") <= 2


@pytest.mark.parametrize(("size", "count"), [(0, 5), (1, 5), (30, 0), (30, 30), (30, 99)])
def test_each_document_is_offered_once_and_an_empty_one_never(novice, size, count):
    picks = most_useful(novice, [*POOL[:size], Document(" ")], count)
    assert len(set(picks) & set(POOL)) == len(picks) == min(size, count)
