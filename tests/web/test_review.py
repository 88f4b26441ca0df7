from concurrent.futures import ThreadPoolExecutor

import pytest

from tagtide.operations.stories import marks
from tagtide.store.labels import read_labels
from tagtide.transport.tags import published_tag
from tests.support.live import human_labels, send
from tests.support.news import make_news
from tests.support.servers import entries, wait_until


def deal(site, reviewer, **values):
    return site.post("review", reviewer=reviewer, **values)["stories"]


def test_reviewers_at_once_get_different_stories_and_lose_no_answer(site, server, flowing):
    def review(name):
        done = []
        while stories := deal(site, name, count=3):
            for story in stories:
                site.post("answers", key=story["key"], labels=[name], audit=story["audit"])
                done.append(flowing[story["id"]].text)
        return done

    names = ["a", "b", "c"]
    for name in names:
        site.post("topics", name=name)
    with ThreadPoolExecutor(3) as reviewers:
        done = dict(zip(names, reviewers.map(review, names), strict=True))
    given = [(text, name) for name, texts in done.items() for text in texts]
    assert sorted(text for text, _ in given) == sorted(each.text for each in flowing.values())
    assert dict(given).items() <= human_labels(server).items()


def test_a_claim_lapses_unless_it_is_renewed(site, server, flowing):
    held = [story["key"] for story in deal(site, "a", count=80)]
    assert deal(site, "b") == []
    for name in server.client.keys("*claim*"):
        server.client.pexpire(name, 500)
    deal(site, "a", count=0, holding=held[1:])
    assert [story["key"] for story in wait_until(lambda: deal(site, "b"))] == held[:1]


def test_an_audit_shows_nothing_of_the_model_and_measures_it(site, flowing):
    stories = [story for _ in range(10) for story in deal(site, "a", count=1)]
    assert sum(story["audit"] for story in stories) == 5
    for story in stories:
        shown = [bool(story[part]) for part in ("guess", "top", "text_marks")]
        assert shown == [not story["audit"]] * 3
    audit = next(story for story in stories if story["audit"])
    site.post("answers", key=audit["key"], labels=["体育"], audit=True)
    wait_until(lambda: site.get("status")["audits"] == 1)


def test_stories_can_be_reviewed_before_there_is_a_model(site, server):
    assert deal(site, "a") == []
    send(server, make_news(1))
    assert len(deal(site, "a")) == 4


def test_undoing_goes_back_to_the_label_and_the_tag_before(site, server, flowing):
    first = published_tag(
        server, source := site.get("tags", topic="体育")["items"][0]["tag"]["source"]
    )
    unanswered = read_labels(server).labels
    one = site.post("answers", source=source, labels=["健康", "科技"])
    answered = human_labels(server)
    other = site.post("answers", source=source, labels=["(none)"])
    assert other["before"] == ["健康", "科技"]
    late = site.request("POST", "/v1/answers/undo", json={"id": one["id"]})
    assert "labelled this story since" in late.json()["error"]
    site.post("answers/undo", id=other["id"])
    assert (human_labels(server), published_tag(server, source)["label"]) == (answered, "健康")
    for _ in range(2):
        site.post("answers/undo", id=one["id"])
    assert (read_labels(server).labels, published_tag(server, source)) == (unanswered, first)
    assert len(entries(server.client, server.keys.revisions)) == 4


def test_the_tag_follows_a_label_that_is_taken_back_and_restored(site, server, flowing):
    source = site.get("tags", topic="体育")["items"][0]["tag"]["source"]
    first = published_tag(server, source)
    site.post("answers", source=source, labels=["健康"])
    site.post("labels/remove", keys=[source])
    assert published_tag(server, source) == first
    site.post("changes/undo", id=site.get("changes")["items"][0]["id"])
    assert published_tag(server, source)["label"] == "健康"


def test_an_answer_that_is_sent_twice_is_undone_once(site, server, flowing):
    before, (story,) = human_labels(server), deal(site, "a", count=1)
    for _ in range(2):
        assert site.post("answers", id="x", key=story["key"], labels=["体育"])["before"] == []
    site.post("answers/undo", id="x")
    assert human_labels(server) == before


def test_a_slip_makes_no_topic(site, flowing):
    values = {"key": deal(site, "a")[0]["key"], "labels": ["体肓"]}
    assert "no topic" in site.request("POST", "/v1/answers", json=values).json()["error"]


@pytest.mark.parametrize(
    ("text", "terms", "marked"),
    [
        ("😀臺灣股市上漲", ["股市", "市上", "台湾"], ["臺灣股市上"]),
        ("ＡＩ Companies, a company; said", ["ai", "compani"], ["ＡＩ", "Companies", "company"]),
        ("ﬁ (a+b) 银行", ["银行", "a+b"], ["a+b", "银行"]),
    ],
)
def test_deciding_words_are_marked_as_they_were_written(text, terms, marked):
    assert [text[start:end] for start, end in marks(text, terms)] == marked
