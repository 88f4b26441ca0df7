"""However people choose what to label, the model serves the stream."""

import random

import numpy as np
import pytest
from msgspec.structs import replace

import tagtide
from tagtide import Document
from tagtide.chain.document import AUDIT, CORRECTION
from tagtide.chain.identity import fingerprints
from tagtide.chain.spec import load_chain
from tagtide.learning.copies import UNLABELED, originals
from tagtide.learning.rounds import Incumbent, run_round
from tagtide.plugin import Matrix
from tests.support.topics import accuracy, stories

LABELLED, POOL, TEST = stories(10, seed=1), stories(150, seed=2), stories(150, seed=3)


@pytest.fixture
def chain(install):
    install(alone=True)
    return load_chain("default")


@pytest.mark.parametrize("name", ["default", "nb"])
def test_many_labels_of_one_topic_do_not_take_over_the_stream(chain, name):
    skewed = LABELLED + stories(400, seed=4, topics=["golf"])
    even, model = (run_round(load_chain(name), each, POOL).model for each in (LABELLED, skewed))
    assert accuracy(model, TEST) > accuracy(even, TEST) - 0.015
    assert np.mean([tag.label == "golf" for tag in model.tag(TEST)]) < 0.35


def test_labelling_all_of_a_topic_in_the_pool_does_not_mislead_a_recipe():
    chain, golf = load_chain("default", {"recipe": "em"}), [d for d in POOL if d.label == "golf"]
    before, after = (run_round(chain, d, POOL, force=True) for d in (LABELLED, LABELLED + golf))
    assert accuracy(after.model, TEST) > accuracy(before.model, TEST) - 0.015


def test_near_copies_change_neither_the_model_nor_what_is_said_of_it(chain):
    copies = [replace(d, text=f"{d.text} {end}") for end in ("photo", "video") for d in LABELLED]
    plain, copied = run_round(chain, LABELLED), run_round(chain, LABELLED + copies)
    assert copied.model.tag(TEST) == plain.model.tag(TEST)
    assert copied.held_out == plain.held_out
    assert "near copies, learned once: 80" in copied.model.notes


@pytest.mark.parametrize("seed", range(3))
def test_copies_are_the_rows_that_share_most_terms_and_a_label(seed):
    rng = random.Random(seed)
    firsts = [rng.sample(range(3000), rng.randint(30, 200)) for _ in range(100)]
    sources = [rng.randrange(100) for _ in range(200)]
    changed = [rng.choice([1, len(firsts[source]) // 3]) for source in sources]
    rows = firsts + [
        firsts[source][count:] + rng.sample(range(3000, 9000), count)
        for source, count in zip(sources, changed, strict=True)
    ]
    counts = np.zeros((300, 9000), np.float32)
    for row, terms in enumerate(rows):
        counts[row, terms] = 1
    expected = [*range(100), *np.where(np.array(changed) == 1, sources, np.arange(100, 300))]
    assert originals(Matrix(counts), np.full(300, UNLABELED)).tolist() == expected
    assert originals(Matrix(counts), np.arange(300)).tolist() == list(range(300))


def test_a_topic_of_two_examples_is_withheld_until_it_has_more_or_is_declared(chain):
    jobs = stories(3, seed=5, topics=["jobs"])
    outcome = run_round(chain, LABELLED + jobs[:2])
    assert outcome.withheld == ["jobs"]
    assert outcome.model.tag(TEST) == run_round(chain, LABELLED).model.tag(TEST)
    assert "jobs" in run_round(chain, LABELLED + jobs).model.labels
    assert "jobs" in run_round(chain, LABELLED + jobs[:2], declared=["jobs"]).model.labels
    assert "jobs" in tagtide.train(LABELLED + jobs[:1]).labels


@pytest.mark.parametrize("given", [CORRECTION, "example"])
def test_audits_calibrate_a_model_whose_other_labels_are_its_mistakes(chain, given):
    first, news = run_round(chain, LABELLED).model, stories(60, seed=6)
    answers = zip(news, first.tag(news), strict=True)
    mistakes = [replace(d, given=given) for d, tag in answers if tag.label != d.label]
    audits = [replace(d, given=AUDIT) for d in stories(25, seed=7)]
    model = run_round(chain, LABELLED + mistakes + audits).model
    sureness = np.mean([tag.score for tag in model.tag(TEST)])
    assert sureness == pytest.approx(accuracy(model, TEST), abs=0.06)


def test_every_audit_gets_a_verdict_though_most_labels_are_never_held_out(chain):
    audits = [replace(d, given=AUDIT) for d in stories(10, seed=7)]
    verdicts = run_round(chain, POOL + audits, held_out=100).verdicts
    assert set(fingerprints(audits).tolist()) < verdicts.keys()
    assert len(verdicts) < len(POOL) / 2


def test_a_verdict_comes_from_a_model_that_did_not_learn_the_label(chain):
    wrong = replace(stories(1, seed=8, topics=["golf"])[0], label="arts", given=AUDIT)
    verdicts = run_round(chain, [*POOL, wrong]).verdicts
    assert verdicts[int(fingerprints([wrong])[0])].answer == ("golf",)


def test_a_new_chain_goes_live_only_if_it_is_as_good_or_is_forced(chain):
    poor, labelled = load_chain("default", {"selector.limit": 8}), stories(40, seed=1)

    def result(new, live, **options):
        incumbent = Incumbent("human-only", [], up_to_date=True, chain=live)
        return run_round(new, labelled, incumbent=incumbent, **options)

    refused = result(poor, chain)
    assert (refused.model, refused.chain) == (None, chain)
    assert "was not taken" in refused.reason
    assert result(chain, poor).model.chain == chain
    assert result(poor, chain, force=True).model.chain == poor


def test_a_trained_precision_holds_and_the_rest_are_unsure(tmp_path):
    def noisy(documents):
        return [Document(" ".join(d.text.split()[3:]), label=d.label) for d in documents]

    tagtide.train(noisy(stories(300, seed=1)), precision=0.96).save(tmp_path / "m")
    model, test = tagtide.load(tmp_path / "m"), noisy(stories(400, seed=2))
    answers = list(zip(model.tag(test), test, strict=True))
    right = [tag.label == d.label for tag, d in answers if tag.label]
    assert accuracy(model.with_cut(0), test) < 0.95 < np.mean(right)
    assert len(right) > len(test) / 2
    assert {tag.reason for tag, _ in answers if tag.guess} == {"unsure"}


def test_a_precision_that_the_labels_cannot_show_is_refused():
    with pytest.raises(tagtide.TagtideError, match="lower precision"):
        tagtide.train(LABELLED, precision=0.99)
