"""python -m benchmarks.soak CORPORA [SCENARIO...]: the daemon on a real server, over time."""

import argparse
import os
import random
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path
from statistics import median

import psutil

from benchmarks.corpora import split_file
from benchmarks.processes import run
from benchmarks.projects import lookup, retag, streams
from benchmarks.rig import (
    INPUT,
    LABELS,
    TAGTIDE,
    PrivateRig,
    Rig,
    cpu_seconds,
    idle_share,
    megabytes,
    temporary_rig,
    wait_until,
    workers_of,
)


class Soak:
    def __init__(self, articles, headlines, scratch, scale):
        self.articles, self.headlines = articles, headlines
        self._scratch, self.scale = scratch, scale

    def serving(self, corpus):
        return "--model", trained(corpus, self._scratch)

    def count(self, documents):
        return max(1, int(documents * self.scale))


@cache
def trained(corpus, scratch):
    model = Path(scratch) / corpus.name
    run([*TAGTIDE, "train", split_file(corpus, "train"), "-o", model])
    run([*TAGTIDE, "tag", model, "fills the caches"])
    return model


def start(soak):
    """From starting the command to the first label of an article."""
    serving, times, cpu = soak.serving(soak.articles), [], []
    with temporary_rig(soak.articles) as rig:
        for sent in range(5):
            rig.send(1)
            began = time.perf_counter()
            with rig.daemon(*serving) as daemon:
                wait_until(lambda: rig.published() > sent)  # noqa: B023
                times.append(time.perf_counter() - began)
                cpu.append(cpu_seconds(daemon))
    return f"{median(times):.2f} s ({median(cpu):.2f} s of CPU), median of 5"


def latency(soak):
    """From XADD to reading the label, at 100 headlines a second."""
    with temporary_rig(soak.headlines) as rig, rig.daemon(*soak.serving(soak.headlines)):
        return rig.waits(soak.count(2000))


def idle(soak):
    """The supervisor and one worker together, with nothing to read."""
    with temporary_rig(soak.headlines) as rig, rig.daemon(*soak.serving(soak.headlines)) as daemon:
        rig.send(1)
        wait_until(rig.published)
        return idle_share(daemon)


def outage(soak):
    """From the server's return, after 8 seconds away, to the next label."""
    waits = []
    with temporary_rig(soak.headlines) as rig, rig.daemon(*soak.serving(soak.headlines)):
        rig.send(1)
        wait_until(rig.published)
        for _ in range(3):
            rig.kill_server()
            time.sleep(8)
            rig.start_server()
            began = time.perf_counter()
            rig.send(1)
            wait_until(rig.published)
            waits.append(time.perf_counter() - began)
    return f"{max(waits):.2f} s, the worst of 3"


def sigterm(soak):
    """From SIGTERM to exit, with a backlog of articles."""
    with temporary_rig(soak.articles) as rig:
        rig.send(30_000)
        with rig.daemon(*soak.serving(soak.articles), "--workers", 2) as daemon:
            wait_until(lambda: rig.published() > 3000)
            began = time.perf_counter()
            daemon.terminate()
            status = daemon.wait()
        seconds, unread = time.perf_counter() - began, 30_000 - rig.published()
        return f"exit {status} in {seconds:.2f} s, {rig.pending()} pending, {unread:,} unread"


def workers(soak):
    """Two workers against one, on articles."""
    total, rounds, rates = soak.count(40_000), 5, {1: [], 2: []}
    with temporary_rig(soak.articles) as rig:
        rig.send(total)
        before = rig.server_seconds()
        for count in [1, 2] * rounds:
            with rig.daemon(*soak.serving(soak.articles), "--workers", count):
                first, began = wait_until(rig.published), time.perf_counter()
                wait_until(lambda: rig.published() == total, pause=0.02)
                rates[count].append((total - first) / (time.perf_counter() - began))
            rig.forget_labels()
        server = 1e6 * (rig.server_seconds() - before) / (2 * rounds * total)
    one, two = median(rates[1]), median(rates[2])
    return (
        f"{two:,.0f} against {one:,.0f} a second: {two / one:.2f}x, medians of {rounds}; "
        f"the server spends {server:.0f} µs on each"
    )


def memory(soak):
    """One worker's resident memory over a million articles."""
    sizes, step = [], soak.count(10_000)
    with temporary_rig(soak.articles) as rig, rig.daemon(*soak.serving(soak.articles)) as daemon:
        for done in range(100):
            rig.send(step)
            wait_until(lambda: rig.published() >= done * step)  # noqa: B023
            rig.client.xtrim(INPUT, maxlen=2 * step)
            sizes.append(megabytes(workers_of(daemon)))
        wait_until(lambda: rig.published() == 100 * step)
    return f"{100 * step:,} documents; {by_fifths(sizes)}"


def kill(soak):
    """SIGKILL of the worker in the middle of a backlog, and every tenth time of the supervisor."""
    total, sources, kills, rng = soak.count(200_000), [], 0, random.Random(0)
    arguments = (*soak.serving(soak.headlines), "--claim-after", "1s")
    with temporary_rig(soak.headlines) as rig:
        while len(sources) < total:
            with rig.daemon(*arguments) as daemon:
                for _ in range(10):
                    (worker,) = wait_until(lambda: workers_of(daemon))
                    worker.suspend()  # so that a backlog builds up
                    sources += rig.send(min(4000, total - len(sources)))
                    worker.resume()
                    time.sleep(rng.uniform(0.002, 0.03))
                    victim = daemon if kills % 10 == 9 else worker
                    victim.kill()
                    kills += 1
                    wait_until(lambda: worker not in workers_of(daemon))  # noqa: B023
        subprocess.run(
            rig.command("run", *arguments, "--burst", "--log-level", "error"), check=True
        )
        return f"{kills} kills; {rig.account_for(sources)}"


def million(soak):
    """Two workers with retraining on, they and the private server killed at random."""
    sources, sizes, kills, rng = [], [], {"worker": 0, "server": 0}, random.Random(0)
    with temporary_rig(soak.headlines, kind=PrivateRig) as rig:
        run(rig.command("learn", split_file(soak.headlines, "train")))
        with rig.daemon("--workers", 2, "--retrain-every", "10s", "--claim-after", "2s") as daemon:
            for _ in range(100):
                due = len(sources) - soak.count(30_000)
                wait_until(lambda: rig.published() >= due)  # noqa: B023
                sizes.append(megabytes(workers_of(daemon)))
                sources += rig.send(soak.count(10_000))
                if (roll := rng.random()) < 0.08:
                    rig.kill_server()
                    rig.start_server()
                    kills["server"] += 1
                elif roll < 0.5:
                    with suppress(psutil.NoSuchProcess):
                        rng.choice(wait_until(lambda: workers_of(daemon))).kill()
                        kills["worker"] += 1
            wait_until(lambda: rig.published() >= len(sources) and not rig.pending())
        return (
            f"{kills['worker']} kills of a worker and {kills['server']} of the server; "
            f"{rig.account_for(sources)}; {by_fifths(sizes)}"
        )


def durability(soak):
    """The private server, which syncs each write to disk, against one that keeps nothing."""
    lines = []
    for corpus, count in ((soak.headlines, 200_000), (soak.articles, 30_000)):
        for kind in (Rig, PrivateRig):
            with temporary_rig(corpus, kind=kind) as rig:
                rig.send(total := soak.count(count))
                with rig.daemon(*soak.serving(corpus)):
                    first, began = wait_until(rig.published), time.perf_counter()
                    wait_until(lambda: rig.published() == total, pause=0.02)
                    rate = (total - first) / (time.perf_counter() - began)
                    rig.client.delete(LABELS)
                    waits = rig.waits(soak.count(500))
            lines.append(f"{corpus.name}, {kind.__name__}: {rate:,.0f} a second; {waits}")
    return "\n    ".join(lines)


def cap(soak):
    """Articles through a private server with server_memory = 64MiB, five times over."""
    os.environ["TAGTIDE_SERVER_MEMORY"] = "64MiB"
    sources, sent, memory, disk = [], 0, Counter(), Counter()
    with temporary_rig(soak.articles, kind=PrivateRig) as rig:
        with rig.daemon(*soak.serving(soak.articles)):
            sources += rig.send(1)
            wait_until(rig.published)
            while (lap := sent // (64 << 20)) < 5:
                wait_until(lambda: rig.published() >= len(sources) - 2000)  # noqa: B023
                before = rig.client.info()["total_net_input_bytes"]
                sources += rig.send(200)
                sent += (facts := rig.client.info())["total_net_input_bytes"] - before
                memory[lap] = max(memory[lap], facts["used_memory"] >> 20)
                with suppress(FileNotFoundError):
                    size = sum(path.stat().st_size for path in rig.folder.rglob("*"))
                    disk[lap] = max(disk[lap], size >> 20)
            wait_until(lambda: rig.published() >= len(sources))
        del os.environ["TAGTIDE_SERVER_MEMORY"]
        peaks = f"peak MiB in each lap: memory {[*memory.values()]}, disk {[*disk.values()]}"
        return f"{rig.account_for(sources)}; {peaks}"


def by_fifths(sizes):
    peaks = [max(sizes[at : at + 20]) for at in range(0, 100, 20)]
    return f"peak MB in each fifth: {', '.join(f'{peak:.0f}' for peak in peaks)}"


SCENARIOS = {
    scenario.__name__: scenario
    for scenario in (
        *(start, latency, idle, outage, sigterm, workers, memory, kill, million),
        *(durability, cap, streams, retag, lookup),
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds the corpora")
    parser.add_argument("scenarios", nargs="*", help=f"of {', '.join(SCENARIOS)}; default: all")
    parser.add_argument("--articles", default="sogou")
    parser.add_argument("--headlines", default="thucnews-titles")
    parser.add_argument("--scale", type=float, default=1, help="of the numbers of documents")
    given = parser.parse_args()
    if unknown := set(given.scenarios) - SCENARIOS.keys():
        parser.error(f"no such scenario: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        corpora = given.corpora / given.articles, given.corpora / given.headlines
        soak = Soak(*corpora, scratch, given.scale)
        for name in given.scenarios or SCENARIOS:
            print(f"{name}: {SCENARIOS[name].__doc__}\n    {SCENARIOS[name](soak)}", flush=True)


main()
