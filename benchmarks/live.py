"""Learning while running, through the real commands and a real server. About four minutes.

python -m benchmarks.live CORPORA_FOLDER [on-demand] [unprompted] [pool] [round]

It uses the corpora thucnews-titles and sogou.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

from benchmarks import processes
from benchmarks.corpora import read_rows, split_file, write_rows
from benchmarks.rig import TAGTIDE, wait_until
from tagtide.monitoring.overview import learning_overview
from tagtide.redis.embedded import throwaway_server
from tagtide.transport.entries import text_pairs
from tagtide.transport.streams import publish, scan

DRAWS = 3
PER_CLASS = 10
POOL_RUNS = 5
POOL_STREAMS = {"thucnews-titles": 300_000, "sogou": 30_000}


class Trial:
    """One stream on a throwaway server."""

    def __init__(self, server, folder):
        self.server, self.folder = server, Path(folder)
        self.where = ["--redis", server.address, "--stream", "news"]

    def tagtide(self, *arguments):
        return processes.run([*TAGTIDE, *arguments, *self.where])

    def learn(self, rows):
        self.tagtide("learn", write_rows(self.folder / "labels.jsonl", rows))

    @contextmanager
    def daemon(self, *arguments):
        command = [*TAGTIDE, "run", "--log-level", "error", *arguments, *self.where]
        with subprocess.Popen(command) as process:
            try:
                yield
            finally:
                process.terminate()

    def send(self, rows):
        entries = (
            [
                part.encode()
                for name in ("title", "text")
                if row.get(name)
                for part in (name, row[name])
            ]
            for row in rows
        )
        return list(publish(self.server, "news", entries))

    def tag(self, rows):
        """Send the rows, and return their labels as dictionaries."""
        sources, key = self.send(rows), self.server.keys.labels
        wait_until(lambda: self.server.client.xlen(key) >= self.server.client.xlen("news"))
        labels = {label["source"]: label for label in self.labels(len(rows))}
        return [labels[source] for source in sources]

    def labels(self, last=None):
        for entry in scan(self.server, self.server.keys.labels, last):
            yield text_pairs(entry.fields)

    def accuracy(self, test):
        """Of the live model. The test rows stay off the stream, and so out of the pool."""
        self.tagtide("models", "export", self.folder / "live.model")
        done = processes.run([*TAGTIDE, "eval", self.folder / "live.model", test, "--json"])
        return json.loads(done.output)["accuracy"] * 100

    def faults(self):
        inputs = Counter(entry.source for entry in scan(self.server, "news"))
        labels = Counter(label["source"] for label in self.labels())
        return f"{(inputs - labels).total()} lost, {(labels - inputs).total()} doubled"


@contextmanager
def trial():
    with throwaway_server("news") as server, tempfile.TemporaryDirectory() as folder:
        yield Trial(server, folder)


def draw(corpus, seed, per_class=PER_CLASS):
    rows = list(read_rows(split_file(corpus, "train")))
    random.Random(seed).shuffle(rows)
    seen, labelled, rest = Counter(), [], []
    for row in rows:
        seen[row["label"]] += 1
        (labelled if seen[row["label"]] <= per_class else rest).append(row)
    return labelled, rest


def on_demand(corpora):
    """Default settings, two workers: learn, stream the rest, retrain."""
    corpus, gains = corpora / "thucnews-titles", []
    for seed in range(DRAWS):
        labelled, rest = draw(corpus, seed)
        with trial() as live:
            live.learn(labelled)
            with live.daemon("--workers", "2"):
                live.tag(rest)
                before = live.accuracy(split_file(corpus, "test"))
                result = json.loads(live.tagtide("retrain", "--json").output)
                # Enough at a time to reach both workers.
                while {label["model"] for label in live.tag(rest[:3000])} != {result["model"]}:
                    pass
                swap = time.time() - result["finished_at"]
                after = live.accuracy(split_file(corpus, "test"))
            gains.append(after - before)
            print(
                f"on demand, draw {seed}: {before:.1f} -> {after:.1f}, {result['outcome']} in "
                f"{result['seconds']:.0f} s, served within {swap:.1f} s, {live.faults()}"
            )
    print(f"on demand: mean gain {statistics.mean(gains):+.1f} points")


def unprompted(corpora):
    """The paper's chain on a short schedule, with no `retrain`."""
    corpus, gains = corpora / "thucnews-titles", []
    for seed in range(DRAWS):
        labelled, rest = draw(corpus, seed)
        with trial() as live:
            live.learn(labelled)
            with live.daemon("--chain", "incremental-nb", "--retrain-every", "5s"):
                wait_until(lambda: learning_overview(live.server).model, pause=0.02)
                before = live.accuracy(split_file(corpus, "test"))
                live.tag(rest)
                streamed = time.time()
                wait_until(lambda: _has_seen_the_pool(learning_overview(live.server)), pause=0.02)
                waited = time.time() - streamed
                after = live.accuracy(split_file(corpus, "test"))
            gains.append(after - before)
            print(
                f"unprompted, draw {seed}: {before:.1f} -> {after:.1f}, "
                f"{waited:.0f} s after the stream, {live.faults()}"
            )
    print(f"unprompted: mean gain {statistics.mean(gains):+.1f} points")


def _has_seen_the_pool(overview):
    return 0 < overview.pool_documents == overview.last_round.inputs.pool


def pool(corpora):
    """The same model and stream with and without the pool, which starts empty each time."""
    for name, count in POOL_STREAMS.items():
        labelled, rest = draw(corpora / name, 0, per_class=300)
        with trial() as live:
            live.learn(labelled)
            live.tagtide("retrain")
            live.tagtide("models", "export", live.folder / "live.model")
            rows = enumerate(islice(cycle(rest), count))
            live.send({**row, "text": f"{row['text']} {number}"} for number, row in rows)
            pairs = [
                (_burst(live, "--model", live.folder / "live.model"), _burst(live))
                for _ in range(POOL_RUNS)
            ]
        tagging, whole, cpu = (
            statistics.median(1 - without[n] / with_pool[n] for without, with_pool in pairs)
            for n in range(3)
        )
        rate = count / statistics.median(with_pool[0] for _, with_pool in pairs)
        print(
            f"pool, {name}: {rate:,.0f} documents a second; lost to learning: {tagging:.1%} from "
            f"first label to last, {whole:.1%} of the whole burst, {cpu:.1%} of its CPU time"
        )


def _burst(live, *arguments):
    client, keys = live.server.client, live.server.keys
    client.delete(keys.labels, keys.named("pool"))
    client.xgroup_destroy("news", "tagtide")
    cost = live.tagtide("run", "--burst", *arguments)
    ends = client.xrange(keys.labels, count=1) + client.xrevrange(keys.labels, count=1)
    first, last = (int(source.partition(b"-")[0]) for source, _ in ends)
    return (last - first) / 1000, cost.seconds, cost.cpu_seconds


def full_round(corpora):
    """Two rounds on a full pool of articles. After a promotion, the second weighs two pools."""
    labelled, rest = draw(corpora / "sogou", 0)
    with trial() as live:
        live.learn(labelled)
        for turn in (1, 2):
            rows = enumerate(islice(cycle(rest), 30_000))
            live.send({**row, "text": f"{row['text']} {turn}x{number}"} for number, row in rows)
            live.tagtide("run", "--burst")
            cost, overview = live.tagtide("retrain"), learning_overview(live.server)
            print(
                f"round {turn}, {overview.pool_documents:,} articles in the pool: "
                f"{cost.seconds:.0f} s, {cost.cpu_seconds:.0f} s of CPU, "
                f"{cost.peak_megabytes:,.0f} MB, {overview.last_round.outcome}: "
                f"{overview.last_round.reason}"
            )


PARTS = {"on-demand": on_demand, "unprompted": unprompted, "pool": pool, "round": full_round}

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1].startswith("-") or not set(sys.argv[2:]) <= set(PARTS):
        raise SystemExit(__doc__)
    os.environ["TAGTIDE_METRICS"] = "off"
    sys.stdout.reconfigure(line_buffering=True)
    processes.fill_caches()
    for part in sys.argv[2:] or PARTS:
        PARTS[part](Path(sys.argv[1]))
