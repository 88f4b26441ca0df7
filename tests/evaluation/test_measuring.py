"""Simulated streams, on which the truth is known."""

import msgspec
import numpy as np
import pytest
from scipy.stats import binomtest

from tagtide import Document
from tagtide.chain.predictions import NO_TOPIC, Predictions
from tagtide.chain.topics import NONE
from tagtide.evaluation.accuracy import MIN_AUDITS, estimate_accuracy
from tagtide.evaluation.precision import NEVER, ONE_MODEL_CONFIDENCE, cut_for
from tagtide.evaluation.verdicts import Profile, Verdict, judge, profile

# From a score to the chance of being right.
MODELS = {
    "calibrated": lambda score: score,
    "too sure": lambda score: score**2,
    "too shy": lambda score: score**0.4,
    "wrong though sure": lambda score: np.minimum(score, 0.95),
}


def scores_of(rng, size, ease=3):
    return rng.beta(ease, 0.7, size)


def audit(rng, scores, chance):
    right = rng.random(len(scores)) < chance(scores)
    return [Verdict(s, True, r) for s, r in zip(scores.tolist(), right.tolist(), strict=True)]


def profile_of(scores, published=True):
    best = np.where(published, np.zeros(len(scores), int), NO_TOPIC)
    return profile(Predictions(best, scores, scores[:, None], np.zeros(len(scores))))


def test_an_answer_is_right_if_the_label_implies_it(model):
    (topic,) = {tag.label for tag in model.tag("足球联赛")}
    labels = [[topic], ["x", topic], [f"{topic} > x"], ["x"], [NONE]]
    documents = [Document("足球联赛").with_topics(each) for each in labels]
    documents += [Document("。", label=NONE), Document("。", label=topic)]
    verdicts = judge(model.predict(documents), model.labels, documents)
    assert [each.published for each in verdicts] == [True] * 5 + [False] * 2
    assert [each.answer for each in verdicts] == [(topic,)] * 5 + [()] * 2
    assert [each.right for each in verdicts] == [True, True, True, False, False, True, False]


def test_a_profile_is_small_and_keeps_the_pools_shares():
    scores = np.random.default_rng(0).random(50_000)
    stored = msgspec.json.encode(profile_of(scores, scores > 0.3))
    found = msgspec.json.decode(stored, type=Profile)
    assert len(stored) < 5000
    assert len(found.abstained) / len(found.published) == pytest.approx(3 / 7, abs=0.02)
    assert np.median(found.abstained) == pytest.approx(0.85, abs=0.01)  # of there being no topic
    assert np.median(found.published) == pytest.approx(0.65, abs=0.01)


@pytest.mark.parametrize("right", [0, 7, 39, 40])
@pytest.mark.parametrize("stream", [None, profile_of(np.zeros(0))])
def test_with_no_pool_the_interval_is_wilsons(right, stream):
    found = estimate_accuracy([Verdict(0.5, True, n < right) for n in range(40)], stream)
    expected = binomtest(right, 40).proportion_ci(method="wilson")
    assert (found.accuracy, found.low, found.high) == pytest.approx((right / 40, *expected))


def test_a_few_audits_measure_nothing():
    assert estimate_accuracy([Verdict(0.9, True, True)] * (MIN_AUDITS - 1), None) is None


@pytest.mark.parametrize("chance", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("ease", [3, 1.7], ids=["steady", "harder since the audits"])
def test_the_interval_holds_the_truth_and_is_narrow(chance, ease):
    rng = np.random.default_rng(0)
    truth = chance(scores_of(rng, 100_000, ease)).mean()
    found = [
        estimate_accuracy(
            audit(rng, scores_of(rng, 150), chance), profile_of(scores_of(rng, 2000, ease))
        )
        for _ in range(200)
    ]
    assert np.mean([each.low <= truth <= each.high for each in found]) >= 0.88
    assert np.mean([each.high - each.low for each in found]) < 0.2


def test_a_part_of_the_stream_that_no_audit_is_like_widens_the_interval():
    scores = np.linspace(0, 1, 1000)
    found = estimate_accuracy([Verdict(0.9, True, True)] * 40, profile_of(scores, scores > 0.5))
    assert found.low < 0.5 < 0.9 < found.high


@pytest.mark.parametrize("chance", MODELS.values(), ids=MODELS)
def test_a_cut_holds_however_the_model_is_calibrated(chance):
    rng = np.random.default_rng(0)
    stream, held, coverages = scores_of(rng, 20_000), [], []
    for _ in range(100):
        cut = cut_for(0.9, audit(rng, scores_of(rng, 300), chance), profile_of(stream))
        published = stream[stream >= cut.threshold]
        assert cut.coverage == pytest.approx(len(published) / len(stream), abs=0.01)
        assert bool(cut.audits_needed) == (cut.threshold == NEVER)
        held.append(chance(published).sum() >= 0.9 * len(published))
        coverages.append(cut.coverage)
    assert np.mean(held) >= 0.93
    assert np.mean(coverages) > 0.2


def test_high_scores_on_the_pool_do_not_lower_a_cut():
    rng = np.random.default_rng(0)
    audits = audit(rng, scores_of(rng, 600), MODELS["calibrated"])
    flattered = cut_for(0.9, audits, profile_of(scores_of(rng, 2000, ease=12)))
    assert flattered.threshold >= cut_for(0.9, audits, None).threshold


@pytest.mark.parametrize("precision", [0.5, 0.9, 0.99])
def test_with_no_audits_nothing_is_published_until_those_asked_for_are_right(precision):
    cut = cut_for(precision, [], profile_of(np.ones(100)))
    assert (cut.threshold, cut.coverage) == (NEVER, 0)
    audits = [Verdict(0.8, True, True)] * cut.audits_needed
    assert cut_for(precision, audits[1:], None).audits_needed == 1
    assert cut_for(precision, audits, None).threshold == 0


def test_abstentions_and_part_of_a_tie_are_no_evidence_for_a_cut():
    audits = [Verdict(1.0, False, True)] * 900 + [Verdict(1.0, True, n < 200) for n in range(300)]
    assert cut_for(0.9, audits, None).threshold == NEVER


def test_a_cut_from_many_labels_holds_and_publishes_nearly_all_that_hindsight_would():
    rng, chance = np.random.default_rng(0), MODELS["too sure"]
    held_out = audit(rng, scores_of(rng, 20_000), chance)
    stream = np.sort(scores_of(rng, 100_000))[::-1]
    precisions = chance(stream).cumsum() / np.arange(1, len(stream) + 1)
    for wanted in (0.5, 0.8, 0.9, 0.95):
        published = (
            stream >= cut_for(wanted, held_out, None, ONE_MODEL_CONFIDENCE).threshold
        ).sum()
        assert precisions[published - 1] >= wanted - 0.003
        assert published >= 0.9 * (precisions >= wanted).sum()
