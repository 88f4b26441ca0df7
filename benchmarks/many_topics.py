"""python -m benchmarks.many_topics [TOPICS LABELS]: training and tagging with a long topic list."""

import json
import random
import sys
import tempfile
from itertools import accumulate
from pathlib import Path

from benchmarks.corpora import write_rows
from benchmarks.processes import fill_caches, run

TAGTIDE = [sys.executable, "-m", "tagtide"]
CHARACTERS = [chr(0x4E00 + n) for n in range(4000)]


def headlines(topics, count, seed):
    """Synthetic: 24 characters by Zipf's law, and three of each topic's ten words."""
    rng, zipf = random.Random(0), list(accumulate(1 / n for n in range(1, len(CHARACTERS) + 1)))
    words = [["".join(rng.choices(CHARACTERS, k=2)) for _ in range(10)] for _ in range(topics)]
    rng.seed(seed)
    for number in range(count):
        own = rng.sample(range(topics), 1 + (number % 4 == 0))
        parts = rng.choices(CHARACTERS, cum_weights=zipf, k=24)
        parts += [word for topic in own for word in rng.choices(words[topic], k=3)]
        rng.shuffle(parts)
        yield {"text": "".join(parts), "labels": [f"desk{n // 20} > topic{n}" for n in own]}


def main(topics=1000, labels=100_000):
    fill_caches()
    with tempfile.TemporaryDirectory() as scratch:
        train, test, model = (Path(scratch, name) for name in ("a.jsonl", "b.jsonl", "model"))
        write_rows(train, headlines(topics, labels, 1))
        write_rows(test, headlines(topics, 5000, 2))
        seconds, cpu, peak, _ = run([*TAGTIDE, "train", train, "-o", model])
        print(f"train: {seconds:.0f} s, {cpu:.0f} CPU s, peak {peak:,.0f} MB", flush=True)
        scores = json.loads(run([*TAGTIDE, "eval", model, test, "--json"]).output)
        print(f"model: {model.stat().st_size >> 20} MB, micro-F1 {scores['micro_f1']:.1%}")
        cost = run([sys.executable, "-m", "benchmarks.peers.jobs", "speed", "tagtide", model, test])
        each = json.loads(cost.output)["cpu"] * 1e6
        print(f"tag: {each:.0f} CPU µs a document, peak {cost.peak_megabytes:,.0f} MB")


if __name__ == "__main__":
    if any(not each.isdigit() for each in sys.argv[1:]):
        raise SystemExit(__doc__)
    main(*map(int, sys.argv[1:]))
