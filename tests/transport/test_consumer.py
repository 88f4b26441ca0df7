import json

import numpy as np
import pytest
import redis

from tagtide.transport.consumer import Consumer, Limits
from tagtide.transport.delivery import Receipt, Tagged
from tagtide.transport.entries import Layout
from tests.support.servers import entries
from tests.support.workers import DEAD, LABELS, add_news, assert_each_once, pending


class Member(Consumer):
    def __init__(self, server, name="one", batch_bytes=2**20, claim_after=60):
        self.receipts = []
        limits = Limits(batch_bytes, claim_after)
        super().__init__(server, name, Layout(), limits, lambda _, r: self.receipts.append(r))

    def take(self, count=4096):
        return self.read(count, wait=False, ahead=False)

    def finish(self, batch):
        scores = np.full(len(batch.documents), 0.5, np.float32)
        self.commit(Tagged(batch, "v1", ["财经"] * len(scores), scores, scores, {}))
        self.confirm()


def test_an_entry_that_two_consumers_hold_is_published_once(server):
    sources = add_news(server.client, 20)
    bad = server.client.xadd("news", {"no": "text"}).decode()
    slow, quick = Member(server), Member(server, "two", claim_after=0)
    held = slow.take()
    quick.finish(quick.take(7))
    slow.finish(held)
    slow.finish(held)
    assert quick.receipts + slow.receipts == [Receipt(7, 0), Receipt(13, 1), Receipt(0, 0)]
    assert_each_once(server.client, sources, [bad])


def test_the_largest_batch_commits(server):
    sources = add_news(server.client, 4096)
    member = Member(server)
    member.finish(member.take())
    assert_each_once(server.client, sources)


@pytest.mark.parametrize("redelivered", [False, True])
def test_large_documents_after_small_ones_do_not_swell_a_batch(server, redelivered):
    add_news(server.client, 100)
    add_news(server.client, 100, "x" * 50_000)
    if redelivered:
        assert len(Member(server, batch_bytes=10**9).take()) == 200
    batch = Member(server, batch_bytes=100_000).take()
    assert batch.redelivered == redelivered
    assert 100 < len(batch) <= 110


def test_large_documents_after_small_ones_are_not_taken_far_ahead(server):
    # What is taken sits in the server's output buffer, and must be tagged before a stop.
    sources = add_news(server.client, 2000) + add_news(server.client, 300, "x" * 50_000)
    member = Member(server, batch_bytes=100_000)
    while batch := member.read(1024, wait=False):
        held = server.client.xpending_range("news", "tagtide", sources[2000], "+", 300)
        assert len(held) <= 20
        member.finish(batch)
    assert_each_once(server.client, sources)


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
    sources = add_news(server.client, 10)
    Member(server, "gone").take()
    server.client.xtrim("news", maxlen=4, approximate=False)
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
    member = Member(server)
    member.finish(member.take())
    assert [label["id"] for label in entries(server.client, LABELS)] == ids
