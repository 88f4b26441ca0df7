"""Human labels and the feedback stream."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tagtide import Document
from tagtide.chain.identity import fingerprints
from tagtide.errors import ServerError
from tagtide.redis.server import connect
from tagtide.store.feedback import apply_feedback
from tagtide.store.inputs import layout_in_use, share_layout
from tagtide.store.labelling import Stored, store_labels, take_back
from tagtide.store.labels import read_labels, topic_sizes
from tagtide.store.overrides import Overrides
from tagtide.store.standing import read_standing
from tagtide.transport.dead import dead_letters, replay
from tagtide.transport.entries import Layout
from tagtide.transport.inspection import refuse_eviction
from tests.support.live import human_labels, retrain_here
from tests.support.servers import entries

_SIZES = {b"hash": "HLEN", b"stream": "XLEN", b"string": "EXISTS"}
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


def test_the_latest_label_wins_and_the_counts_and_overrides_keep_step(server):
    rng, expected, corrected, following = random.Random(0), {}, set(), Overrides(server)
    for _ in range(60):
        texts = [f"text {number}" for number in rng.sample(range(20), 5)]
        if rng.random() < 0.2:
            take_back(server, fingerprints(list(map(Document, texts))).tolist())
            expected = {text: label for text, label in expected.items() if text not in texts}
            corrected -= set(texts)
        else:
            given = rng.choice(["example", "correction"])
            batch = [Document(text, label=rng.choice("abc"), given=given) for text in texts]
            store_labels(server, batch)
            changed = {d.text for d in batch if expected.get(d.text, d.label) != d.label}
            corrected |= changed if given == "example" else set(texts)
            expected |= {document.text: document.label for document in batch}
        if rng.random() < 0.5:
            continue
        following.refresh()
        overrides = {key: following.topics.paths(n) for key, n in following.by_fingerprint.items()}
        assert overrides == {fingerprints([Document(t)])[0]: (expected[t],) for t in corrected}
        assert human_labels(server) == expected
        assert topic_sizes(server) == Counter(expected.values())


def test_a_fingerprint_never_changes():
    documents = [
        Document("央行調降利率 ＧＤＰ"),
        Document(title="Rates rise", text="Markets fell."),
    ]
    assert fingerprints(documents).tolist() == [2815379017607581123, 7558773850999285769]


def test_repeated_feedback_stores_no_more_than_the_labels_held(server):
    def stored():
        keys = {key for key in server.client.scan_iter() if key != FEEDBACK.encode()}
        keys.remove(b"{news}:human:journal")  # of a fixed length
        return {
            key: server.client.execute_command(_SIZES[server.client.type(key)], key) for key in keys
        }

    def send_and_apply(count):
        for number in range(count):
            server.client.xadd(
                FEEDBACK, {"text": "央行降息", "label": "财经体育"[number % 4 // 2 * 2 :][:2]}
            )
        apply_feedback(server, Layout())

    send_and_apply(4)
    after_a_few = stored()
    send_and_apply(600)
    assert stored() == after_a_few


def test_a_document_deleted_by_hand_is_left_out_until_it_is_learned_again(server, news):
    store_labels(server, news)
    server.client.hdel("{news}:human:texts", int(fingerprints(news[:1])[0]))
    assert (len(human_labels(server)), len(read_labels(server).missing)) == (len(news) - 1, 1)
    result = retrain_here(server)
    assert (result.outcome, "1 label left out" in result.reason) == ("promoted", True)
    store_labels(server, news)
    assert len(human_labels(server)) == len(news)


def test_feedback_may_give_several_topics_or_none(server):
    store_labels(server, [Document("一", label="体育"), Document("二", label="国际")])
    for text, *fields in (
        ("三", "label", "体育,国际"),
        ("四", "labels", '["體育", "财经 > 股票", "财经"]'),
        ("五", "label", "体育", "label", "财经"),
        ("六", "label", "(None)"),
        ("七", "label", "Arts, Culture"),
    ):
        server.client.execute_command("XADD", FEEDBACK, "*", "text", text, *fields)
    apply_feedback(server, Layout())
    assert list(human_labels(server).values())[2:] == [
        "体育 + 国际",
        "体育 + 财经 > 股票",
        "体育 + 财经",
        "(none)",
        "Arts, Culture",
    ]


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
        tallies = list(threads.map(lambda _: apply_feedback(server, Layout()), range(4)))
    assert human_labels(server) == {f"text {n % 7}": f"topic {n}" for n in range(300) if n % 10}
    assert sum(each.new + each.replaced for each in tallies) == 270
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
    server.client.hset("{news}:learning", "format", 3)
    with pytest.raises(ServerError, match=r"format 3.*upgrade"):
        store_labels(server, news)
    assert server.client.keys() == [b"{news}:learning"]
