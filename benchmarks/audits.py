"""What a project says of itself beside the truth, on a real server, as the commands would do it.

    python -m benchmarks.audits CORPORA/NAME [interval] [precision] [--runs N]

Reviews are answered from the corpus's own labels. The truth is measured on its test set.
"""

import argparse
import random
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.corpora import split_file
from benchmarks.newsroom import calibration_error, few, knowing, surplus, topics_of, with_copies
from tagtide.chain.document import CORRECTION
from tagtide.corpus import read_labelled
from tagtide.evaluation.verdicts import columns, judge
from tagtide.monitoring.overview import learning_overview
from tagtide.operations import labelling
from tagtide.operations.project import Project
from tagtide.operations.review import questions
from tagtide.redis.embedded import throwaway_server
from tagtide.retraining.round import Retraining
from tagtide.runtime.log import configure_logging
from tagtide.runtime.settings import Settings
from tagtide.store.lease import leased
from tagtide.store.pool import Bounds, add_to_pool
from tagtide.worker.serving import LiveModel

POOL, REVIEWS = 3000, 300


class Newsroom:
    def __init__(self, server):
        self.server, self.truth = server, {}
        self.project = Project(Settings(), lambda: [server])

    def stream(self, documents):
        self.truth |= {(d.title, d.text): d.topics for d in documents}
        add_to_pool(self.server, [d.with_topics([]) for d in documents], Bounds(POOL, 1 << 30))

    def learn(self, documents):
        labelling.learn(self.project, documents)
        with leased(self.server) as lease:
            Retraining(lease, [self.server], Settings()).run()

    def answers(self, count, only_audits=False):
        asked = questions(self.project, count, only_audits).documents
        return [d.with_topics(self.truth[d.title, d.text]) for d in asked]

    def mistakes(self, documents):
        judged = zip(documents, self.verdicts(documents)[2], strict=True)
        return [replace(d, given=CORRECTION) for d, right in judged if not right]

    def model(self, precision=None):
        return LiveModel(self.server, Settings(precision=precision)).current()

    def verdicts(self, documents, precision=None):
        model = self.model(precision)
        return columns(judge(model.predict(documents), model.labels, documents))


@contextmanager
def newsroom():
    with throwaway_server("news") as server:
        yield Newsroom(server)


def one_topic(room, training, test, chance):
    room.stream(training[-POOL:])
    room.learn(few(training) + surplus(training, chance))
    return test


def near_copies(room, training, test, chance):
    room.stream(training[-POOL:])
    room.learn(with_copies(few(training)))
    return test


def only_mistakes(room, training, test, chance):
    room.stream(training[-POOL:])
    room.learn(few(training))
    for turn in range(3):
        room.learn(room.mistakes(training[-POOL:][300 * turn : 300 * (turn + 1)]))
    return test


def uneven_stream(room, training, test, chance):
    topics = topics_of(training)
    rates = dict(zip(chance.sample(topics, len(topics)), 0.7 ** np.arange(99), strict=False))
    room.stream([d for d in training if chance.random() < rates[d.label]][-POOL:])
    room.learn(few(training))
    return [d for d in test if chance.random() < rates[d.label]]


def half_unknown(room, training, test, chance):
    topics = topics_of(training)
    known = set(chance.sample(topics, (len(topics) + 1) // 2))
    room.stream(knowing(training[-POOL:], known))
    room.learn([d for d in training[:2000] if d.label in known])
    return knowing(test, known)


def interval(draws, test):
    """Each way of labelling, then 300 reviews and a round."""
    for way in (one_topic, near_copies, only_mistakes, uneven_stream, half_unknown):
        runs = []
        for training, chance in draws(way.__name__):
            with newsroom() as room:
                truth = way(room, training, test, chance)
                room.learn(room.answers(REVIEWS))
                shown, real = learning_overview(room.server), room.verdicts(truth)[2].mean()
                low, high = shown.accuracy_interval
                error = calibration_error(room.model(), truth) / 100
                runs.append((low <= real <= high, real, shown.accuracy, high - low, error))
        held, real, shown, width, error = np.transpose(runs)
        print(
            f"{way.__name__:14} held in {held.sum():.0f} of {len(runs)}: real {real.mean():.1%}, "
            f"shown {shown.mean():.1%}, {width.mean():.1%} wide (at most {width.max():.1%}), "
            f"calibration error {error.mean():.3f} (at most {error.max():.3f})",
            flush=True,
        )


def precision(draws, test, wanted=0.9):
    """300 audits, then ten rounds, each with 300 more documents and 30 of their mistakes."""
    for training, _ in draws("precision"):
        with newsroom() as room:
            room.stream(training[-POOL:])
            room.learn(few(training))
            room.learn(room.answers(REVIEWS, only_audits=True))
            rounds = []
            for turn in range(1, 11):
                news = training[400 * turn : 400 * turn + 300]
                room.stream(news)
                room.learn(room.mistakes(news)[:30])
                _, published, right = room.verdicts(test, wanted)
                rounds.append((right[published].sum(), published.sum()))
        right, published = np.transpose(rounds)
        each = right / published.clip(1)
        print(
            f"precision {right.sum() / max(published.sum(), 1):.1%}, "
            f"{each[published > 0].min(initial=1):.1%} in the worst round; "
            f"published {published.mean() / len(test):.1%}, "
            f"{published.min() / len(test):.1%} in the leanest round",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("rows", nargs="*", help="by default, both")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--tuning", action="store_true", help="leave the test set unread")
    arguments = parser.parse_args()
    configure_logging("error")
    training = read_labelled(split_file(arguments.corpus, "train"))
    if arguments.tuning:
        training, test = training[len(training) // 5 :], training[: len(training) // 5]
    else:
        test = read_labelled(split_file(arguments.corpus, "test"))

    def draws(row):
        for seed in range(arguments.runs):
            random.seed(f"audits {row} {seed}")
            chance = random.Random(f"{row} {seed}")
            yield chance.sample(training, len(training)), chance

    for row in (interval, precision):
        if row.__name__ in arguments.rows or not arguments.rows:
            row(draws, test)


if __name__ == "__main__":
    main()
