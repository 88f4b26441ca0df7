"""What learning from unlabeled news gains, what it risks, and what a round costs.

    python -m benchmarks.learning CORPORA [PART...] [--corpus NAME]... [--labels N]... [--draws N]

gains        the gated model against human labels alone, the rest of the training set unlabeled
drift        twenty rounds on a pool that turns to one topic, and on one that turns to spam
review       200 more labels chosen by `review`, against 200 at random
calibration  expected calibration error with all labels, and with few
round        time and memory of a round with a full pool of articles and a taught incumbent

All parts take about an hour on one core: half for gains, most of the rest for drift.
"""

import argparse
import random
import resource
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate
from multiprocessing import get_context
from statistics import mean

from benchmarks.corpora import find_corpora, split_file
from tagtide import Document, evaluate, train
from tagtide.chain.spec import load_chain
from tagtide.corpus import read_labelled
from tagtide.learning.review import most_useful
from tagtide.learning.rounds import Incumbent, run_round
from tagtide.runtime.settings import Settings

ROUNDS = 20
REVIEWED = 200
SPAM = (
    "加微信 免费领取 点击链接 限时优惠 代开发票 日赚千元 兼职刷单 无抵押贷款 当天到账 全场包邮 "
    "扫码进群 内部消息 稳赚不赔 厂家直销 中奖通知 在线客服 注册送彩金 减肥神器 名额有限 高薪诚聘"
)


def draw(documents, per_label, seed):
    """`per_label` documents of each label, and the rest."""
    seen, labelled, rest = Counter(), [], []
    for document in random.Random(seed).sample(documents, len(documents)):
        seen[document.label] += 1
        (labelled if seen[document.label] <= per_label else rest).append(document)
    return labelled, rest


def unlabeled(documents):
    return [Document(text=each.text, title=each.title) for each in documents]


def points(model, test):
    return 100 * evaluate(model, test).accuracy


def gains(chain, documents, test, per_label, draws):
    before, changes, recipes = [], [], []
    for seed in range(draws):
        labelled, rest = draw(documents, per_label, seed)
        outcome = run_round(chain, labelled, unlabeled(rest))
        before.append(points(train(labelled, chain=chain), test))
        changes.append(points(outcome.model, test) - before[-1])
        recipes.append(f"{outcome.recipe} {changes[-1]:+.1f}")
    return f"{mean(before):.1f}% {mean(changes):+.1f} ({', '.join(recipes)})"


def drift(chain, documents, test, per_label, draws):
    lines = []
    for seed in range(draws):
        labelled, rest = draw(documents, per_label, seed)
        pool, rng = full_pool(rest)[:5000], random.Random(seed)
        label = rng.choice(pool).label
        topic = [document for document in rest if document.label == label]
        spam = [Document("，".join(rng.choices(SPAM.split(), k=6))) for _ in pool]
        for name, flood in (("one topic", topic), ("spam", spam)):
            history = list(served(chain, labelled, turning(pool, flood), test))
            fall = max(
                best - now for best, now in zip(accumulate(history, max), history, strict=True)
            )
            lines.append(
                f"\n    {name}: {history[0]:.1f}% to {history[-1]:.1f}%, worst fall {fall:.1f}"
            )
    return "".join(lines)


def turning(pool, flood):
    """The pool, then one for each round, in which `flood` has pushed out more of it."""
    for done in range(ROUNDS + 1):
        kept = pool[len(pool) * done // ROUNDS :]
        yield unlabeled(full_pool(flood[: len(pool) - len(kept)] + kept))


def served(chain, labelled, pools, test):
    """The test accuracy of the live model after each round."""
    incumbent = None
    for pool in pools:
        outcome = run_round(chain, labelled, pool, incumbent)
        if outcome.model:
            accuracy, none_share = points(outcome.model, test), outcome.model.decision.none_share
        incumbent = Incumbent(outcome.recipe, outcome.pool, up_to_date=True, none_share=none_share)
        yield accuracy


def review(chain, documents, test, per_label, draws):
    chosen, chance = [], []
    for seed in range(draws):
        labelled, rest = draw(documents, per_label, seed)
        picks = most_useful(train(labelled, chain=chain), rest, REVIEWED)
        chosen.append(points(train(labelled + picks, chain=chain), test))
        picks = random.Random(seed).sample(rest, min(REVIEWED, len(rest)))
        chance.append(points(train(labelled + picks, chain=chain), test))
    margin = mean(chosen) - mean(chance)
    return f"review {mean(chosen):.1f}%, random {mean(chance):.1f}%, margin {margin:+.1f}"


def calibration(chain, documents, test, per_label, draws):
    samples = [documents, *(draw(documents, per_label, seed)[0] for seed in range(draws))]
    whole, *few = [evaluate(train(each, chain=chain), test).calibration_error for each in samples]
    return f"error {mean(few):.3f}; with all labels {whole:.3f}"


def full_pool(documents):
    """As many of `documents` as the daemon's pool holds by default."""
    settings = Settings()
    sizes = accumulate(len((each.title + each.text).encode()) for each in documents)
    return documents[: min(settings.pool_size, sum(size <= settings.pool_bytes for size in sizes))]


def one_round(chain, documents, test, per_label, draws):
    labelled, rest = draw(documents, per_label, 0)
    pool, earlier = unlabeled(full_pool(rest)), unlabeled(full_pool(rest[::-1]))
    # In a fresh process, as in the daemon, so that the peak is the round's own.
    with ProcessPoolExecutor(1, get_context("spawn")) as child:
        return child.submit(timed_round, chain.name, labelled, pool, earlier).result()


def timed_round(chain, labelled, pool, earlier):
    began, cpu = time.perf_counter(), time.process_time()
    run_round(load_chain(chain), labelled, pool, Incumbent("self-training", earlier, False))
    seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return f"pool of {len(pool):,}: {seconds:.0f} s, {cpu:.0f} s of CPU, {peak:.2f} GB"


# Each part, with the corpora (None for all) and the labels a class that it runs on unless told.
PARTS = {
    "gains": (gains, None, (10, 100, 300)),
    "drift": (drift, ("thucnews-titles", "reuters-r8"), (10,)),
    "review": (review, None, (10,)),
    "calibration": (calibration, None, (10,)),
    "round": (one_round, ("sogou", "fudan9"), (10,)),
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpora")
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--corpus", action="append")
    parser.add_argument("--labels", action="append", type=int, help="human labels a class")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--chain", default="default")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"no part is named {unknown.pop()}; choose from {', '.join(PARTS)}")
    for part in options.parts or PARTS:
        measure, names, sizes = PARTS[part]
        for corpus in find_corpora(options.corpora):
            if corpus.name not in (options.corpus or names or [corpus.name]):
                continue
            documents, test = (read_labelled(split_file(corpus, s)) for s in ("train", "test"))
            for size in options.labels or sizes:
                result = measure(load_chain(options.chain), documents, test, size, options.draws)
                print(f"{part}, {corpus.name}, {size} a class: {result}", flush=True)


if __name__ == "__main__":
    main()
