"""Learning as a newsroom does it: uneven labels, and news that fits no topic.

    python -m benchmarks.newsroom CORPORA [ROW ...] [--tuning]

Each figure is the mean of several draws. `--tuning` measures on a part of the training set, and
leaves the test set unread.
"""

import argparse
import random
import time
from functools import cache
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.corpora import split_file
from tagtide import train
from tagtide.chain.document import CORRECTION
from tagtide.chain.spec import load_chain
from tagtide.chain.topics import NONE
from tagtide.corpus import read_labelled
from tagtide.evaluation.verdicts import columns, judge
from tagtide.learning.precision import with_precision
from tagtide.learning.rounds import Incumbent, run_round

POOLS = {"thucnews-titles": 5000, "toutiao": 6000, "sogou": 1500}
ALL = (*POOLS, "fudan9", "news10", "reuters-r8")


class Bench:
    def __init__(self, arguments):
        self.folder, self.tuning, self.count = arguments.corpora, arguments.tuning, arguments.draws
        self.only = arguments.only
        self.corpus = cache(self._read)

    def _read(self, name):
        training = read_labelled(split_file(self.folder / name, "train"))
        if self.tuning:
            return training[len(training) // 5 :], training[: len(training) // 5]
        return training, read_labelled(split_file(self.folder / name, "test"))

    def run(self, row, names):
        """`row` gives named figures for one draw."""
        for name in names:
            if self.only and name not in self.only:
                continue
            began, draws = time.process_time(), []
            for seed in range(self.count):
                training, test = self.corpus(name)
                chance = random.Random(seed)
                draws.append(row(name, chance.sample(training, len(training)), test, chance))
            print(f"{row.__name__}, {name} ({time.process_time() - began:.0f} s)")
            for figure in draws[0]:
                values = [draw[figure] for draw in draws]
                each = " ".join(f"{value:.1f}" for value in values)
                print(f"  {figure:44} {np.mean(values):6.1f}   ({each})", flush=True)


class Desk:
    """A project: its labels, its pool, and the model that its rounds have left live."""

    def __init__(self, labels, pool):
        self.labels, self.pool, self.live = [], [replace(d, label="") for d in pool], None
        self.learn(labels)

    def learn(self, labels):
        self.labels = [*self.labels, *labels]
        declared = {each.label for each in self.labels if each.given != CORRECTION}
        chain = load_chain("default")
        self.outcome = run_round(chain, self.labels, self.pool, self.live, declared=declared)
        self.model = self.outcome.model
        self.live = Incumbent(self.outcome.recipe, self.outcome.pool, up_to_date=False)
        return self

    def mistakes(self, documents):
        answers = zip(documents, verdicts(self.model, documents), strict=True)
        return [replace(d, given=CORRECTION) for d, verdict in answers if not verdict.right]


def verdicts(model, documents):
    return judge(model.predict(documents), model.labels, documents)


def right(model, documents):
    return 100 * np.mean([verdict.right for verdict in verdicts(model, documents)])


def calibration_error(model, documents):
    scores, _, correct = columns(verdicts(model, documents))
    gaps = np.bincount((scores * 10).clip(0, 9).astype(int), scores - correct)
    return 100 * np.abs(gaps).sum() / len(scores)


def topics_of(documents):
    return sorted({document.label for document in documents})


def of_topic(documents, topic):
    return [document for document in documents if document.label == topic]


def few(documents, each=10):
    return [d for topic in topics_of(documents) for d in of_topic(documents, topic)[:each]]


def knowing(documents, topics):
    return [d if d.label in topics else replace(d, label=NONE) for d in documents]


def surplus(training, chance):
    """The other documents of one of the three largest topics."""
    by_topic = sorted((of_topic(training, topic) for topic in topics_of(training)), key=len)
    return chance.choice(by_topic[-3:])[10:]


def with_copies(labels):
    return [replace(d, text=d.text + end) for d in labels for end in ("", "(图)", "(组图)")]


def skew(name, training, test, chance):
    """Ten labels a topic, then 100 more of one topic, then all of it, pooled ones included."""
    desk, more = Desk(few(training), training[-POOLS[name] :]), surplus(training, chance)
    return {
        "ten a topic": right(desk.model, test),
        "100 more of one": right(desk.learn(more[:100]).model, test),
        "all of that one": right(desk.learn(more[100:]).model, test),
    }


def copies(name, training, test, chance):
    labels, pool = few(training), training[-POOLS[name] :]
    return {
        "without copies": right(Desk(labels, pool).model, test),
        "with copies": right(Desk(with_copies(labels), pool).model, test),
    }


def corrections(name, training, test, chance):
    desk = Desk(few(training), training[-POOLS[name] :])
    figures = {"ten a topic": right(desk.model, test)}
    for turn in (1, 2, 3):
        desk.learn(desk.mistakes(training[800 * turn : 800 * (turn + 1)]))
        figures[f"mistakes corrected, round {turn}"] = right(desk.model, test)
    return figures


def junk(name, training, test, chance):
    desk = Desk(few(training), training[-POOLS[name] :])
    typos = [replace(d, label=f"junk {d.id}", given=CORRECTION) for d in training[1000:1300]]
    return {
        "ten a topic": right(desk.model, test),
        "with 300 junk topics": right(desk.learn(typos).model, test),
    }


def unknown(name, training, test, chance):
    """Half of the topics are never labelled, and abstaining on them is right."""
    topics, half = topics_of(training), len(training) // 2
    known = set(chance.sample(topics, (len(topics) + 1) // 2))
    labels, test = [d for d in training[:half] if d.label in known], knowing(test, known)
    model = Desk(labels, training[half:]).model
    _, published, correct = columns(verdicts(with_precision(model, 0.9), test))
    return {
        "right": right(model, test),
        "calibration error": calibration_error(model, test),
        "precision, when cut for 0.9": 100 * correct[published].mean(),
        "share of no topic, estimated": 100 * model.decision.none_share,
        "share of no topic, real": 100 * len(of_topic(test, NONE)) / len(test),
    }


def known(name, training, test, chance):
    """Every topic is labelled, so each abstention is a cost."""
    half, figures = len(training) // 2, {}
    pool = training[half:][: POOLS.get(name, 1500)]
    for title, labels in (("ten a topic", few(training)), ("half labelled", training[:half])):
        model = Desk(labels, pool).model
        figures[f"{title}: right"] = right(model, test)
        figures[f"{title}: abstained"] = 100 * np.mean(model.predict(test).best < 0)
    return figures


def yes_no(name, training, test, chance):
    """Twenty examples of a topic that is 2% of the stream. A topic needs 400 to be thinned so."""
    figures = {}
    for topic in topics_of(training):
        own, others = of_topic(training, topic), [d for d in training if d.label != topic]
        if len(own) >= 400:
            model = Desk(own[:20], others + own[20 : 20 + len(others) // 49]).model
            published, wanted = model.predict(test).best >= 0, [d.label == topic for d in test]
            recall, false = published[wanted].mean(), published[np.logical_not(wanted)].mean()
            figures[f"F1, {topic}"] = 200 * recall / (1 + recall + 49 * false)
    return {"F1, mean over topics": np.mean(list(figures.values())), **figures}


def precision(name, training, test, chance):
    model = train(training, precision=0.95, seed=chance.randrange(1000))
    _, published, correct = columns(verdicts(model, test))
    scores, answered, uncut = columns(verdicts(model.with_cut(0), test))
    ranked = uncut[answered][np.argsort(-scores[answered])]
    best = np.flatnonzero(ranked.cumsum() >= 0.95 * np.arange(1, len(ranked) + 1))[-1] + 1
    return {
        "right with no cut": 100 * (uncut * answered).mean(),
        "precision": 100 * correct[published].mean(),
        "published, of the best cut's": 100 * published.sum() / best,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("rows", nargs="*", help="by default, all of them")
    parser.add_argument("--only", nargs="+", metavar="CORPUS")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()
    bench = Bench(arguments)

    def language(name, training, test, chance):
        foreign = bench.corpus("sogou" if name == "reuters-r8" else "reuters-r8")[1]
        figures = {}
        for title, labels in (("ten a topic", few(training)), ("all labels", training)):
            model = train(labels)
            figures[f"{title}: right"] = right(model, test)
            for kind, documents in (("foreign", foreign), ("own", test)):
                abstained = model.predict(documents).best < 0
                figures[f"{title}: {kind} abstained"] = 100 * abstained.mean()
        return figures

    rows = {
        skew: ["toutiao", "sogou"],
        copies: ["thucnews-titles"],
        corrections: ["thucnews-titles"],
        junk: ["thucnews-titles"],
        unknown: POOLS,
        known: ALL,
        language: [*POOLS, "reuters-r8"],
        yes_no: ["toutiao"],
        precision: ALL,
    }
    for row, names in rows.items():
        if row.__name__ in arguments.rows or not arguments.rows:
            bench.run(row, names)


if __name__ == "__main__":
    main()
