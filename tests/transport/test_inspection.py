import random

from tagtide.transport.inspection import inspect_storage, inspect_stream


def add(client, count, text="x"):
    with client.pipeline(transaction=False) as pipeline:
        for _ in range(count):
            pipeline.xadd("news", {"text": text})
        pipeline.execute()


def test_a_missing_or_empty_stream_has_nothing_waiting(server):
    assert inspect_stream(server, "news").unread == 0
    server.client.xgroup_create("news", "tagtide", "0", mkstream=True)
    stream = inspect_stream(server, "news")
    assert (stream.length, stream.unread, stream.groups["tagtide"].oldest) == (0, 0, "")


def test_the_backlog_is_right_whatever_is_read_deleted_or_trimmed(server):
    client, rng = server.client, random.Random(0)
    client.xgroup_create("news", "tagtide", "0", mkstream=True)
    delivered, pending = set(), []
    for _ in range(200):
        present = [entry for entry, _ in client.xrange("news")]
        match rng.choice(["add", "read", "acknowledge", "delete", "trim"]):
            case "add":
                add(client, rng.randint(1, 40))
            case "read":
                for _, taken in client.xreadgroup("tagtide", "a", {"news": ">"}, rng.randint(1, 9)):
                    delivered |= {entry for entry, _ in taken}
                    pending += [entry for entry, _ in taken]
            case "acknowledge" if pending:
                client.xack("news", "tagtide", *pending[:8])
                del pending[:8]
            case "delete" if present:
                client.xdel("news", rng.choice(present))
            case "trim":
                client.xtrim("news", rng.randint(10, 100), approximate=False)

        unread = [entry for entry, _ in client.xrange("news") if entry not in delivered]
        stream = inspect_stream(server, "news")
        assert (stream.unread, stream.unread_is_exact) == (len(unread), True)
        assert stream.groups["tagtide"].pending == len(pending)
        assert stream.groups["tagtide"].oldest == [*pending, *unread, b""][0].decode()


def test_a_backlog_too_large_to_count_is_the_servers_figure_or_a_lower_bound(server):
    client = server.client
    add(client, 101, "x" * 100_000)
    client.xgroup_create("news", "tagtide", "0")
    client.xreadgroup("tagtide", "a", {"news": ">"}, 1)

    stream = inspect_stream(server, "news")

    assert stream.unread_is_exact == ("lag" in client.xinfo_groups("news")[0])
    assert stream.unread == 100 if stream.unread_is_exact else 0 < stream.unread < 100


def test_storage_needs_no_config_command_and_is_unknown_without_info(server):
    server.client.config_set("maxmemory", 10**8)
    server.call("ACL", "SETUSER", "default", "-config")
    assert inspect_storage(server).limit_bytes == 10**8

    server.call("ACL", "SETUSER", "default", "-info")
    assert inspect_storage(server) is None
