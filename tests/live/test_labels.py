"""Human labels and the feedback stream."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tagtide import Document
from tagtide.errors import ServerError
from tagtide.redis.server import connect
from tagtide.store.feedback import apply_feedback, layout_in_use, share_layout
from tagtide.store.labels import HumanLabels, Stored, store_labels
from tagtide.store.standing import read_standing, refuse_eviction, topic_sizes
from tagtide.transport.dead import dead_letters, replay
from tagtide.transport.entries import Layout
from tests.support.live import human_labels
from tests.support.servers import entries

FEEDBACK, DEAD = "{news}:feedback", "{news}:dead"


def test_a_document_is_known_by_its_normalised_content_and_never_by_its_id(server):
    store_labels(server, [Document("央行調降利率 ＧＤＰ", id="1", label="体育")])
    again = [
        Document(title="央行调降利率\ngdp", id="2", label="财经"),
        Document("球赛", id="1", label="体育"),
    ]
    assert store_labels(server, again) == Stored(new=1, replaced=1)
    assert human_labels(server) == {"央行調降利率 ＧＤＰ": "财经", "球赛": "体育"}


def test_labels_that_differ_in_case_width_or_space_are_one_topic(server):
    for text, label in (("one", "Sport"), ("two", " sport "), ("three", "ＳＰＯＲＴ")):
        store_labels(server, [Document(text, label=label)])
    assert topic_sizes(server) == {"Sport": 3}


def test_the_latest_label_wins_and_earlier_states_can_be_recalled(server):
    rng, expected, earlier = random.Random(0), {}, {}
    for _ in range(30):
        batch = [Document(f"text {rng.randrange(20)}", label=rng.choice("abc")) for _ in range(5)]
        store_labels(server, batch, correcting=rng.random() < 0.5)
        expected |= {document.text: document.label for document in batch}
        earlier[read_standing(server).labels] = dict(expected)
    assert human_labels(server) == expected
    assert topic_sizes(server) == Counter(expected.values())
    log = HumanLabels.read(server)
    for position, then in earlier.items():
        assert {document.text: document.label for document in log.as_of(position)} == then


def test_learning_the_same_labels_again_is_nothing_new(server, news):
    store_labels(server, news)
    before = read_standing(server).inputs
    assert store_labels(server, news) == Stored(unchanged=len(news))
    assert read_standing(server).inputs == before


def test_streams_that_share_a_server_keep_their_labels_apart(server, redis_server, news):
    store_labels(server, news)
    assert human_labels(connect(redis_server.url, "other")) == {}


def test_feedback_names_a_source_or_carries_its_own_text(server):
    source = server.client.xadd("news", {"title": "央行降息", "label": "a machine's"})
    server.client.xadd(FEEDBACK, {"source": source, "label": "财经"})
    server.client.xadd(FEEDBACK, {"text": "女排夺冠", "label": "体育"})
    server.client.xadd(FEEDBACK, {"source": "1-1", "text": "芯片量产", "label": "科技"})
    assert apply_feedback(server, Layout()) == Stored(new=3)
    assert human_labels(server) == {"央行降息": "财经", "女排夺冠": "体育", "芯片量产": "科技"}


def test_feedback_is_applied_once_and_in_order_however_many_apply_it(server):
    for number in range(300):
        fields = {"text": f"text {number % 7}", "label": f"topic {number}"}
        server.client.xadd(FEEDBACK, fields if number % 10 else {"text": "no label"})
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: apply_feedback(server, Layout()), range(4)))
    changes = HumanLabels.read(server).changes
    assert [change.label for change in changes] == [f"topic {n}" for n in range(300) if n % 10]
    assert server.client.xlen(DEAD) == 30


def test_each_malformed_feedback_entry_gets_a_dead_letter_that_says_why(server):
    cases = [
        ({"text": "央行降息"}, "no `label`"),
        ({"text": "央行降息", "label": " "}, "label is empty"),
        ({"text": "央行降息", "label": "x" * 500}, "limit of 200"),
        ({"text": "央行降息", "label": b"\xff\xfe"}, "`label` is not valid utf-8"),
        ({"text": b"\xff\xfe", "label": "财经"}, "`text` is not valid utf-8"),
        ({"text": " &nbsp;", "label": "财经"}, "no text"),
        ({"label": "财经"}, "no `source`"),
        ({"source": "1-1", "label": "财经"}, "1-1 is gone"),
        ({"source": "42", "label": "财经"}, "not an entry's ID"),
        ({"source": "9" * 30 + "-0", "label": "财经"}, "not an entry's ID"),
    ]
    sources = [server.client.xadd(FEEDBACK, fields).decode() for fields, _ in cases]
    server.client.xadd(FEEDBACK, {"text": "女排夺冠", "label": "体育"})
    assert apply_feedback(server, Layout()) == Stored(new=1, dead=len(cases))
    letters = entries(server.client, DEAD)
    assert [letter["source"] for letter in letters] == sources
    for letter, (_, cause) in zip(letters, cases, strict=True):
        assert cause in letter["reason"]
    assert (letters[7]["original.source"], letters[7]["label"]) == ("1-1", "财经")
    assert human_labels(server) == {"女排夺冠": "体育"}


def test_dead_feedback_is_replayed_as_feedback(server):
    server.client.xadd(FEEDBACK, {"source": "5-0", "label": "财经"})
    apply_feedback(server, Layout())
    server.client.xadd("news", {"text": "央行降息"}, id="5-0")
    replay(server, *next(dead_letters(server)))
    apply_feedback(server, Layout())
    assert human_labels(server) == {"央行降息": "财经"}


def test_a_command_reads_feedback_with_the_field_names_that_the_daemon_was_given(server):
    share_layout(server, Layout(text="body"))
    source = server.client.xadd("news", {"body": "央行降息"})
    server.client.xadd(FEEDBACK, {"source": source, "label": "财经"})
    server.client.xadd(FEEDBACK, {"body": "女排夺冠", "label": "体育"})
    server.client.xadd(FEEDBACK, {"text": "芯片量产", "label": "科技"})
    assert apply_feedback(server, layout_in_use(server, Layout())) == Stored(new=3)


def test_only_a_policy_that_can_evict_labels_is_refused(server):
    server.client.config_set("maxmemory-policy", "volatile-lru")
    refuse_eviction(server)
    server.client.config_set("maxmemory-policy", "allkeys-lru")
    with pytest.raises(ServerError, match=r"allkeys-lru.*--allow-eviction"):
        refuse_eviction(server)


def test_a_later_format_is_neither_read_nor_written(server, news):
    server.client.hset("{news}:learning", "format", 2)
    with pytest.raises(ServerError, match=r"format 2.*upgrade"):
        store_labels(server, news)
    assert server.client.keys() == [b"{news}:learning"]
