import random

import pytest

from tagtide.store.feedback import apply_feedback
from tagtide.store.retention import trim
from tagtide.transport.entries import Layout
from tagtide.transport.tags import Latest, published_tag, revise
from tests.support.servers import entries, wait_until

DAY = 86400


def fill(client, key, count, ids=None):
    with client.pipeline(transaction=False) as pipeline:
        for number in range(count):
            pipeline.xadd(key, {"text": "x" * 400}, id=ids[number] if ids else "*")
        return pipeline.execute()


def ancient(count):
    return [f"{number}-0" for number in range(1, count + 1)]


def kept(client, key):
    return [entry for entry, _ in client.xrange(key)]


def read(client, key, group, count):
    reply = client.xreadgroup(group, "reader", {key: ">"}, count=count)
    return [entry for entry, _ in reply[0][1]]


def test_removes_what_is_done_and_nothing_that_a_group_still_needs(server):
    client, rng = server.client, random.Random(0)
    for _ in range(25):
        client.delete("news")
        # Halves of every width, some too wide for a Lua number.
        halves = {(rng.randrange(1, 10 ** rng.randint(1, 3)), 2**63 + n) for n in range(150)}
        halves |= {(7, rng.randrange(10 ** rng.randint(1, 18))) for _ in range(150)}
        ids = fill(client, "news", len(halves), [f"{a}-{b}" for a, b in sorted(halves)])
        first_needed = len(ids)
        for group in ("tagtide", "search", "archive")[: rng.randint(1, 3)]:
            client.xgroup_create("news", group, "0")
            taken = read(client, "news", group, rng.randint(1, len(ids)))
            held = rng.sample(taken, min(len(taken), rng.choice([0, 0, 2])))
            client.xack("news", group, "0-0", *(set(taken) - set(held)))
            first_needed = min(first_needed, len(taken), *map(ids.index, held))

        removed = trim(server, "news", 0)

        assert kept(client, "news") == ids[removed:]
        assert first_needed - 15 < removed <= first_needed


def test_keeps_what_is_younger_than_the_age(server):
    client = server.client
    fill(client, "news", 100, ancient(100))
    recent = fill(client, "news", 100)
    client.xgroup_create("news", "tagtide", "$")

    assert trim(server, "news", DAY) > 85
    assert kept(client, "news")[-100:] == recent
    assert trim(server, "news", 1e5 * DAY) == 0


@pytest.mark.parametrize(
    ("key", "seconds", "trimmed"),
    [("news", DAY, False), ("{news}:labels", 0, False), ("{news}:dead", DAY, True)],
)
def test_with_no_group_only_our_own_streams_are_trimmed_and_only_by_age(
    server, key, seconds, trimmed
):
    fill(server.client, key, 100, ancient(100))
    assert bool(trim(server, key, seconds)) == trimmed


def test_the_input_waits_for_our_own_group_however_far_others_have_read(server):
    fill(server.client, "news", 100, ancient(100))
    server.client.xgroup_create("news", "search", "$")
    assert trim(server, "news", 0) == 0


def test_feedback_is_kept_until_it_has_been_applied(server):
    client, key = server.client, server.keys.feedback
    fill(client, key, 100, ancient(100))
    assert trim(server, key, 0) == 0
    apply_feedback(server, Layout())
    waiting = fill(client, key, 100, ancient(200)[100:])

    assert trim(server, key, 0) > 85
    assert kept(client, key)[-100:] == waiting


def test_a_missing_stream_stays_missing(server):
    assert trim(server, "{news}:labels", DAY) == 0
    assert server.client.keys() == []


def test_frees_a_server_that_is_full(server):
    client = server.client
    fill(client, "news", 500)
    client.xgroup_create("news", "tagtide", "$")
    client.config_set("maxmemory", 1)

    assert trim(server, "news", 0) > 480


def test_the_server_loads_its_data_after_a_trim_among_deleted_entries(server, redis_server):
    client, dead = server.client, server.keys.dead
    ids = fill(client, dead, 60, ancient(60))
    client.xdel(dead, *ids[25:40])
    client.xgroup_create(dead, "audit", ids[25])
    assert trim(server, dead, DAY)
    before = kept(client, dead)

    client.save()
    redis_server.kill()
    redis_server.start()

    client.connection_pool.disconnect()
    assert kept(client, dead) == before


def test_the_index_of_revisions_shrinks_with_them(server):
    for number in [*range(500), 0]:
        source = f"1-{number}"
        latest = Latest.of(server.client.hget(server.keys.revised, source))
        revise(server, [(latest, {"source": source, "label": "体育"})])
    last_but_one = kept(server.client, server.keys.revisions)[-2]
    server.client.xgroup_create(server.keys.revisions, "reader", last_but_one)

    assert wait_until(lambda: trim(server, server.keys.revisions, 0))

    left = {tag["source"].encode() for tag in entries(server.client, server.keys.revisions)}
    assert set(server.client.hkeys(server.keys.revised)) == left
    assert published_tag(server, "1-0")
