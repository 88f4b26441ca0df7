"""What the `embeddings` chain gains over the default on few labels, and what it costs.

    python -m benchmarks.embeddings CORPORA/thucnews-titles

Needs contrib/embeddings installed. Takes about a minute on one core.
"""

import argparse
import random
import time
from collections import defaultdict
from statistics import mean

import tagtide
from benchmarks.corpora import read_rows, split_file, whole_text

CHAINS = ("default", "embeddings")


def draw(rows, per_label, seed):
    by_label = defaultdict(list)
    for row in rows:
        by_label[row["label"]].append((whole_text(row), row["label"]))
    chance = random.Random(seed)
    return [pair for pairs in by_label.values() for pair in chance.sample(pairs, per_label)]


def measure(chain, draws, test):
    """Accuracy for each draw, and documents a second for the first, before any vector is cached."""
    accuracies, rates = [], []
    for examples in draws:
        model = tagtide.train(examples, chain=chain)
        model.tag(examples[0][0])
        start = time.process_time()
        tags = model.tag([whole_text(row) for row in test])
        rates.append(len(test) / (time.process_time() - start))
        accuracies.append(
            100 * mean(t.label == r["label"] for t, r in zip(tags, test, strict=True))
        )
    return accuracies, rates[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", help="a folder with train.jsonl and test.jsonl")
    parser.add_argument("--per-label", type=int, default=10)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--test", type=int, default=2000, help="test documents to sample")
    given = parser.parse_args()
    train, test = (list(read_rows(split_file(given.corpus, part))) for part in ("train", "test"))
    test = random.Random(0).sample(test, min(given.test, len(test)))
    draws = [draw(train, given.per_label, seed) for seed in range(given.draws)]
    print(f"{given.per_label} labels a class, {len(test):,} test documents")
    for chain in CHAINS:
        accuracies, rate = measure(chain, draws, test)
        each = ", ".join(f"{accuracy:.1f}" for accuracy in accuracies)
        print(f"{chain:<11} {mean(accuracies):.1f}% ({each})  {rate:,.0f} documents a CPU second")


if __name__ == "__main__":
    main()
