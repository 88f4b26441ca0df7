"""python -m benchmarks.suspects CORPUS...: how many changed labels are ranked among the worst.

A tenth of the training labels are changed to another topic at random. The figure is the share of
the tenth ranked most suspect that were changed, as a mean of three draws.
"""

import sys
import time
from pathlib import Path

import numpy as np
import rjieba
from cleanlab.rank import get_label_quality_scores
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from benchmarks.corpora import read_rows, split_file, whole_text
from tagtide import Document
from tagtide.chain.spec import load_chain
from tagtide.learning.suspects import rank_suspects

DRAWS = 3


def by_tagtide(rows, topics):
    documents = [
        Document(row["text"], row.get("title", ""), label=str(topic))
        for row, topic in zip(rows, topics, strict=True)
    ]
    return [each.row for each in rank_suspects(load_chain("default"), documents)]


def by_cleanlab(rows, topics):
    """Logistic regression on TF-IDF of words and characters, in five folds."""
    texts = [whole_text(row) for row in rows]
    terms = TfidfVectorizer(analyzer=lambda t: [*rjieba.cut(t), *t], sublinear_tf=True, min_df=2)
    classifier = LogisticRegression(C=3, max_iter=200)
    shares = cross_val_predict(
        classifier, terms.fit_transform(texts), topics, method="predict_proba"
    )
    return np.argsort(get_label_quality_scores(topics, shares))


def with_a_tenth_changed(topics, seed):
    rng, count, given = np.random.default_rng(seed), topics.max() + 1, topics.copy()
    rows = rng.choice(len(topics), len(topics) // 10, replace=False)
    given[rows] = (given[rows] + rng.integers(1, count, len(rows))) % count
    return given


def main(corpora):
    print("| Corpus | Ranked by | Changed, of the top tenth | CPU seconds |\n|---|---|---|---|")
    for corpus in map(Path, corpora):
        rows = list(read_rows(split_file(corpus, "train")))
        topics = np.unique([row["label"] for row in rows], return_inverse=True)[1]
        draws = [with_a_tenth_changed(topics, seed) for seed in range(DRAWS)]
        for name, rank in {"tagtide": by_tagtide, "cleanlab": by_cleanlab}.items():
            start = time.process_time()
            found = [(given != topics)[rank(rows, given)[: len(rows) // 10]] for given in draws]
            seconds = (time.process_time() - start) / DRAWS
            print(f"| {corpus.name} | {name} | {np.mean(found):.1%} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
