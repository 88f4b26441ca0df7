import json
import random

import numpy as np
import pytest
import redis

from tagtide.broker.batch import Receipt, Tagged
from tagtide.broker.consumer import Consumer, Limits
from tagtide.broker.entries import Layout
from tests.support.servers import entries
from tests.support.workers import DEAD, LABELS, add_news, assert_each_once, pending


class Member(Consumer):
    def __init__(self, server, name="one", batch_bytes=2**20, claim_after=60):
        self.receipts = []
        limits = Limits(batch_bytes, claim_after)
        super().__init__(server, name, Layout(), limits, lambda _, r: self.receipts.append(r))

    def take(self, count=4096):
        return self.read(count, wait=False, ahead=False)

    def take_all(self, count=4096):
        """Batches until nothing is left, the next asked for while each is held."""
        while batch := self.read(count, wait=False):
            yield batch
            self.finish(batch)

    def finish(self, batch):
        scores = np.full(len(batch.documents), 0.5, np.float32)
        self.commit(Tagged(batch, "v1", ["财经"] * len(scores), scores, scores, {}))
        self.confirm()


def test_an_entry_that_two_consumers_hold_is_published_once(server):
    sources = add_news(server.client, 7)
    bad = server.client.xadd("news", {"no": "text"}).decode()
    slow, quick = Member(server), Member(server, "two", claim_after=0)
    held = slow.take()
    quick.finish(quick.take(3))
    slow.finish(held)
    slow.finish(held)
    assert quick.receipts + slow.receipts == [Receipt(3, 0), Receipt(4, 1), Receipt(0, 0)]
    assert_each_once(server.client, sources, [bad])


def test_the_largest_batch_commits(server):
    sources = add_news(server.client, 7000)
    assert max(map(len, Member(server).take_all())) == 4096
    assert_each_once(server.client, sources)


@pytest.mark.parametrize("redelivered", [False, True])
def test_large_documents_after_small_ones_do_not_swell_a_batch(server, redelivered):
    sources = add_news(server.client, 200) + add_news(server.client, 100, "x" * 50_000)
    if redelivered:
        server.client.xgroup_create("news", "tagtide", "0")
        server.client.xreadgroup("tagtide", "one", {"news": ">"})
    batches = list(Member(server, batch_bytes=100_000).take_all())
    assert {batch.redelivered for batch in batches} == {redelivered}
    assert max(sum(len(each.text) > 1000 for each in batch.documents) for batch in batches) <= 10
    assert [source for batch in batches for source in batch.sources] == sources
    assert_each_once(server.client, sources)


def test_a_backlog_of_large_documents_is_not_taken_far_ahead(server):
    add_news(server.client, 100, "x" * 50_000)
    for _ in Member(server, batch_bytes=100_000).take_all():
        assert pending(server.client) <= 16


@pytest.mark.parametrize("seed", range(3))
def test_entries_of_any_size_and_pace_are_read_once_and_in_order(server, seed):
    rng, member, sent, read = random.Random(seed), Member(server, batch_bytes=20_000), [], []
    for _ in range(60):
        sent += add_news(server.client, rng.choice([0, 1, 8, 70]), "x" * rng.choice([1, 5000]))
        batch = member.read(rng.choice([1, 5, 12, 4096]), wait=False, ahead=rng.random() < 0.7)
        member.finish(batch)
        read += batch.sources
    for _ in range(2):  # a reply asked for before the last entries came may be empty
        read += [source for batch in member.take_all() for source in batch.sources]
    assert read == sent


def test_what_was_published_before_an_error_is_acknowledged_and_nothing_else(server):
    sources = add_news(server.client, 3)
    bad = server.client.xadd("news", {"no": "text"}).decode()
    member = Member(server)
    batch = member.take()
    server.client.set(DEAD, "in the way")
    with pytest.raises(redis.ResponseError, match="WRONGTYPE"):
        member.finish(batch)
    assert pending(server.client) == 1
    server.client.delete(DEAD)
    member.reset()
    member.finish(member.take())
    assert_each_once(server.client, sources, [bad])


def test_pending_entries_that_were_trimmed_get_dead_letters(server):
    sources = add_news(server.client, 8)
    Member(server, "gone").take()
    server.client.xtrim("news", maxlen=2, approximate=False)
    heir = Member(server, claim_after=0)
    heir.finish(heir.take())
    assert_each_once(server.client, sources[6:], sources[:6])
    assert all("trimmed" in letter["reason"] for letter in entries(server.client, DEAD))


def test_an_entry_of_thousands_of_fields_does_not_block_the_stream(server):
    bad = server.client.xadd("news", dict.fromkeys(range(9000), "x")).decode()
    sources = add_news(server.client, 1)
    member = Member(server)
    member.finish(member.take())
    assert_each_once(server.client, sources, [bad])


def test_awkward_ids_reach_the_label_unchanged(server):
    ids = ['"', "\\", "\0", "a\nb", "🔥", "007", "1e5", "null", json.dumps([1])]
    for name in ids:
        server.client.xadd("news", {"id": name, "text": "降息"})
    list(Member(server).take_all())
    assert [label["id"] for label in entries(server.client, LABELS)] == ids
