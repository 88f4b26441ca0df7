"""Scenarios of the soak: a project on several streams, and its archive."""

import random
import time
from contextlib import ExitStack, contextmanager
from statistics import median

import psutil
from redis.crc import key_slot

from benchmarks.corpora import split_file
from benchmarks.processes import run
from benchmarks.rig import INPUT, LABELS, cpu_seconds, idle_share, temporary_rig, wait_until
from tagtide.redis.server import connect
from tagtide.transport.tags import published_tag

ROUNDS = 5


@contextmanager
def cluster(corpus, keys):
    """A node for each key."""
    with ExitStack() as stack:
        options = "--cluster-enabled", "yes"
        nodes = [stack.enter_context(temporary_rig(corpus, *options)) for _ in keys]
        owners = {key_slot(key.encode()): number for number, key in enumerate(keys)}
        for number, node in enumerate(nodes):
            slots = [slot for slot in range(16384) if owners.get(slot, 0) == number]
            node.client.execute_command("CLUSTER", "ADDSLOTS", *slots)
            node.client.execute_command("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
        for node in nodes[1:]:
            node.client.execute_command("CLUSTER", "MEET", "127.0.0.1", nodes[0].port)
        wait_until(lambda: all(n.client.cluster("info")["cluster_state"] == "ok" for n in nodes))
        yield dict(zip(keys, nodes, strict=True))


def streams(soak):
    """A daemon's CPU time a headline, with the live model: three streams on a Cluster, and one."""
    total, costs = soak.count(300_000), {"a": [], "abc": []}
    with cluster(soak.headlines, "abc") as nodes:
        rig = nodes["a"]
        run(rig.command("learn", split_file(soak.headlines, "train"), "--project", "news"))
        run(rig.command("retrain", "--project", "news"))

        def daemon(names):
            for name, node in nodes.items():
                node.client.delete(name, f"{{{name}}}:news:labels")
            named = [part for name in names for part in ("--stream", name)]
            return rig.daemon(*named, "--project", "news", "--retrain-every", "1d")

        def tagged():
            return sum(node.client.xlen(f"{{{name}}}:news:labels") for name, node in nodes.items())

        for names in [*costs] * ROUNDS:
            waiting = daemon(names)
            count = sum(len(nodes[name].send(total // len(names), name)) for name in names)
            with waiting as running:
                first, before = wait_until(tagged), cpu_seconds(running)
                wait_until(lambda: tagged() == count, pause=0.02)  # noqa: B023
                costs[names].append(1e6 * (cpu_seconds(running) - before) / (count - first))
        lines = []
        for names, each in costs.items():
            with daemon(names) as running:
                waits = rig.waits(soak.count(1000), "a", "{a}:news:labels")
                lines.append(f"{names}: {median(each):.2f} µs; {waits}; idle {idle_share(running)}")
    return "\n    ".join(lines)


def retag(soak):
    """`retag` against the worker, from the first page to the last, when few tags change."""
    lines = []
    for corpus, count in ((soak.headlines, 400_000), (soak.articles, 60_000)):
        with temporary_rig(corpus) as rig:
            run(rig.command("learn", split_file(corpus, "train")))
            run(rig.command("retrain"))
            total = len(rig.send(soak.count(count)))
            with rig.daemon(*soak.serving(corpus)) as daemon:
                wait_until(rig.published)
                worker = _cost(rig, daemon, lambda: rig.published() == total)  # noqa: B023
            with psutil.Popen(rig.command("retag")) as command:
                wait_until(lambda: rig.client.exists("{tagtide}:retag"))
                again = _cost(rig, command, lambda: not rig.client.exists("{tagtide}:retag"))
        lines += [
            f"{corpus.name}, {name}: {total / seconds:,.0f} a second; CPU a document: "
            f"{1e6 * own / total:.1f} µs, and {1e6 * server / total:.1f} µs in the server"
            for name, (seconds, own, server) in (("worker", worker), ("retag", again))
        ]
    return "\n    ".join(lines)


def _cost(rig, process, is_done):
    def clocks():
        family = [process, *process.children()]
        cpu = sum(sum(each.cpu_times()[:2]) for each in family)
        return time.perf_counter(), cpu, rig.server_seconds()

    before = clocks()
    wait_until(is_done, pause=0.01)
    return [now - then for now, then in zip(clocks(), before, strict=True)]


def lookup(soak):
    """Finding a source's tag among a million, as a correction must, after two workers."""
    with temporary_rig(soak.headlines) as rig:
        sources = rig.send(soak.count(1_000_000))
        with rig.daemon(*soak.serving(soak.headlines), "--workers", 2):
            wait_until(lambda: rig.client.xlen(LABELS) == len(sources), pause=0.1)
        server, waits = connect(rig.url, INPUT), []
        for source in random.Random(0).sample(sources, 300):
            began = time.perf_counter()
            assert published_tag(server, source.decode())
            waits.append(1000 * (time.perf_counter() - began))
    return f"median {median(waits):.1f} ms, worst of 300 {max(waits):.1f} ms"
