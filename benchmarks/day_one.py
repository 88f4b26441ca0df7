"""Accuracy from a topic list and unlabeled news: the training set, with its labels hidden.

    python -m benchmarks.day_one CORPORA TOPICS [--rows keywords,llm] [--validate]

TOPICS holds a topic list NAME.csv for each corpus to measure. The rows `encoder` and `llm` need
those packages from contrib. The language model is simulated: a local server that knows the labels.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np

import tagtide
from benchmarks.corpora import find_corpora, read_rows, split_file, write_rows
from tagtide.chain.options import stage
from tagtide.chain.spec import load_chain
from tagtide.chain.stages import Teacher
from tagtide.corpus import TopicRow, read_topics
from tagtide.learning.consulting import Tuition
from tagtide.learning.grouping import find_groups
from tagtide.learning.rounds import run_round

SIMULATED_ACCURACY = 0.85
DRAWS = 5  # of the two topics that are left off


@dataclass
class Trial:
    topics: list
    train: list
    test: list
    seed: int

    def __post_init__(self):
        self.pool = [document.with_topics(()) for document in self.train]
        self.names = [TopicRow(topic.name) for topic in self.topics]

    def labels(self, count):
        shuffled = random.Random(self.seed).sample(self.train, len(self.train))
        by_topic = ([d for d in shuffled if d.label == topic.name] for topic in self.topics)
        return [document for documents in by_topic for document in documents[:count]]

    def model(self, topics, labelled=None, **options):
        return tagtide.train(
            labelled, topics=topics, unlabeled=self.pool, seed=self.seed, **options
        )

    def right(self, model):
        """Abstaining is right on a topic that the model was not given."""
        pairs = zip(model.tag(self.test), self.test, strict=True)
        return percent([tag.label == d.label * (d.label in model.labels) for tag, d in pairs])


def percent(outcomes):
    return round(100 * float(np.mean(outcomes)), 1)


def keywords(trial):
    model = trial.model(trial.topics)
    yield "Name and five keywords", trial.right(model)
    yield "  their mean score", percent([tag.score for tag in model.tag(trial.test)])


def names(trial):
    yield "Names alone", trial.right(trial.model(trial.names))


def small_pools(trial):
    for size in (0, 100, 1000):
        model = tagtide.train(topics=trial.topics, unlabeled=trial.pool[:size] or None)
        yield f"Keywords, and a pool of {size:,}", trial.right(model)


def part_of_the_list(trial):
    for count in (1, 3, len(trial.topics) // 2):
        model = trial.model(random.Random(trial.seed).sample(trial.topics, count))
        yield f"Keywords for {count} of the topics", trial.right(model)


def with_labels(trial):
    yield "Ten labels a topic", trial.right(trial.model(None, trial.labels(10)))
    yield "  and keywords", trial.right(trial.model(trial.topics, trial.labels(10)))


def wrong_keywords(trial):
    wrong, other = random.Random(trial.seed).sample(trial.topics, 2)
    # The other topic gives up most of its keywords, so that they point the wrong way alone.
    changes = {wrong.name: other.keywords[:4], other.name: other.keywords[4:]}
    topics = [it._replace(keywords=changes.get(it.name, it.keywords)) for it in trial.topics]
    yield "30 labels a topic", trial.right(trial.model(None, trial.labels(30)))
    yield "  and one topic's keywords wrong", trial.right(trial.model(topics, trial.labels(30)))


def suggestions(trial):
    sizes, chance = Counter(document.label for document in trial.train), random.Random(trial.seed)
    common = [topic for topic in trial.topics if sizes[topic.name] >= len(trial.train) / 100]
    found = {"keywords": [], "30 labels a topic": []}
    for _ in range(DRAWS):
        left_off = chance.sample(common, 2)
        listed = replace(trial, topics=[topic for topic in trial.topics if topic not in left_off])
        ways = (listed.topics, []), (listed.names, listed.labels(30))
        for outcomes, (topics, labelled) in zip(found.values(), ways, strict=True):
            model = listed.model(topics, labelled or None)
            # The documents keep their labels as IDs, to show what a group's examples are.
            pool = [tagtide.Document(d.text, d.title, id=d.label) for d in trial.train]
            groups = find_groups(model, topics, labelled, pool)[:5]
            subjects = {Counter(d.id for d in it.examples).most_common(1)[0][0] for it in groups}
            outcomes.append(subjects >= {topic.name for topic in left_off})
    for way, outcomes in found.items():
        yield f"Two left off, both suggested, with {way}", f"{sum(outcomes)} of {DRAWS}"


def encoder(trial):
    from tagtide_embeddings.encoder import USUAL, load_encoder

    model = trial.model(trial.names, teacher="encoder")
    yield "Names alone, with `encoder`", trial.right(model)
    sample, encode = (
        trial.test[: 500 if len(trial.test[0].text) > 200 else 2000],
        load_encoder(USUAL, 128),
    )
    vectors = encode([topic.name for topic in trial.topics])
    began = time.process_time()
    nearest = (encode([f"{d.title} {d.text}" for d in sample]) @ vectors.T).argmax(axis=1)
    slow = (time.process_time() - began) / len(sample)
    pairs = zip(nearest, sample, strict=True)
    yield (
        "  the encoder's nearest name",
        percent([trial.topics[n].name == d.label for n, d in pairs]),
    )
    began = time.process_time()
    model.tag(trial.test)
    yield "  times as fast as that", round(slow * len(trial.test) / (time.process_time() - began))


def llm(trial):
    with simulated_model(trial) as (url, calls):
        # A round of its own, as `train` would remember the answers and the day's calls.
        teacher = stage(Teacher, "llm", url=url, model="simulated", calls=500)
        topics = {topic.name: topic for topic in trial.topics}
        tuition = Tuition(teacher, topics)
        outcome = run_round(load_chain("default"), [], trial.pool, declared=topics, tuition=tuition)
    yield f"`llm`, simulated, {len(calls)} calls", trial.right(outcome.model)


def backlog(trial):
    """The real commands, on a private server. Run it twice, so that the caches are warm."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        news = [{"title": each.title, "text": each.text} for each in trial.pool[:10_000]]
        topics = [{"name": it.name, "keywords": ";".join(it.keywords)} for it in trial.topics]

        def command(*arguments):
            variables = os.environ | {"TAGTIDE_STATE_DIR": folder}
            started = [sys.executable, "-m", "tagtide", *arguments]
            subprocess.run(started, env=variables, check=True, capture_output=True)

        try:
            command("topics", "import", write_rows(Path(folder, "topics.jsonl"), topics))
            command("send", write_rows(Path(folder, "news.jsonl"), news))
            began = time.monotonic()
            command("run", "--burst")
            yield f"Seconds to learn and tag {len(news):,}", round(time.monotonic() - began, 1)
        finally:
            command("server", "stop")


@contextmanager
def simulated_model(trial):
    """Right 85% of the time, and otherwise any other topic."""
    truth, calls = {"".join(f"{d.title}{d.text}".split())[:200]: d.label for d in trial.train}, []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            text = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1][
                "content"
            ]
            calls.append(text)
            right, chance = (
                truth.get("".join(text.split())[:200]),
                random.Random(f"{trial.seed}{text}"),
            )
            wrong = [topic.name for topic in trial.topics if topic.name != right]
            answer = right if chance.random() < SIMULATED_ACCURACY else chance.choice(wrong)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": answer}}]}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", calls
        server.shutdown()


ROWS = [
    keywords,
    names,
    small_pools,
    part_of_the_list,
    with_labels,
    wrong_keywords,
    suggestions,
    encoder,
    llm,
    backlog,
]


def documents(corpus, split):
    rows = read_rows(split_file(corpus, split))
    return [tagtide.Document(r["text"], r.get("title", ""), label=r["label"]) for r in rows]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora")
    parser.add_argument("topics", type=Path)
    parser.add_argument("--rows", default=",".join(row.__name__ for row in ROWS))
    parser.add_argument(
        "--validate", action="store_true", help="Score on a fifth of the training set"
    )
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    for corpus in find_corpora(given.corpora):
        if (listed := given.topics / f"{corpus.name}.csv").exists():
            train = documents(corpus, "train")
            cut = len(train) * 4 // 5
            split = (
                (train[:cut], train[cut:]) if given.validate else (train, documents(corpus, "test"))
            )
            trial = Trial(read_topics(listed), *split, given.seed)
            for row in (row for row in ROWS if row.__name__ in given.rows.split(",")):
                for title, figure in row(trial):
                    print(f"| {corpus.name} | {title} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
