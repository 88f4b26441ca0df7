"""Text to label, beside rjieba with each chain's nearest equivalent in scikit-learn.

The peers get the same stop words and the same pruning of rare terms. Only tagging is timed, so
they train briefly: the SVC on a sample, which leaves it fewer support vectors and makes it faster.
"""

import re
import time
import warnings
from itertools import cycle, islice
from statistics import median

import numpy as np
from rjieba import cut
from sklearn.base import BaseEstimator
from sklearn.ensemble import VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

import tagtide
from benchmarks.corpora import read_rows, split_file, whole_text
from benchmarks.papers.costs import CHAINS
from benchmarks.papers.tables import among, print_table

BATCH, ROUNDS, SECONDS = 256, 3, 0.7
SVC_DOCUMENTS = 3000
HEADER = ("Chain", "Peer", "tagtide /s", "Peer /s", "Ratio", "Ratio by CPU time")


class SparseCentroid(BaseEstimator):
    """scikit-learn's NearestCentroid makes the corpus dense when it fits."""

    def fit(self, vectors, labels):
        self.classes_ = np.unique(labels)
        sums = vectors.T @ (np.array(labels)[:, None] == self.classes_)
        self.centroids_ = np.ascontiguousarray(normalize(sums, axis=0))
        return self

    def predict(self, vectors):
        return self.classes_[(vectors @ self.centroids_).argmax(axis=1)]


def beside_peers(corpora):
    warnings.simplefilter("ignore")  # the peers are not fitted for accuracy
    for corpus in among(corpora, "sogou"):
        print_table(f"Tagging {corpus.name}, documents a second", HEADER, _rows(corpus))


def _rows(corpus):
    training = list(read_rows(split_file(corpus, "train")))
    texts = [whole_text(row) for row in read_rows(split_file(corpus, "test"))]
    labels, counters = [row["label"] for row in training], {}
    for chain in CHAINS:
        model = tagtide.train(split_file(corpus, "train"), chain=chain)
        least = getattr(model.chain.selector, "minimum", 1)
        if least not in counters:
            counters[least] = _counter(model, least, training)
        counter, counts = counters[least]
        steps = _peer(chain, model, len(training))
        size = SVC_DOCUMENTS if chain == "sa-svm" else len(labels)
        peer = make_pipeline(counter, *make_pipeline(*steps).fit(counts[:size], labels[:size]))
        rounds = [(*_rates(model.tag, texts), *_rates(peer.predict, texts)) for _ in range(ROUNDS)]
        ours, our_cpu, theirs, their_cpu = map(median, zip(*rounds, strict=True))
        ratios = (f"{ours / theirs:.1f}", f"{our_cpu / their_cpu:.1f}")
        yield chain, type(steps[-1]).__name__, f"{ours:,.0f}", f"{theirs:,.0f}", *ratios


def _counter(model, least, training):
    words = CountVectorizer(analyzer=cut, min_df=least).fit(map(whole_text, training)).vocabulary_
    stop_words = set(model.finder.states["tokenizer"]["stop_words"])
    kept = [word for word in words if word not in stop_words and word.isalnum()]
    counter = CountVectorizer(analyzer=cut, vocabulary=kept)
    return counter, counter.fit_transform(map(whole_text, training))


def _peer(chain, model, documents):
    tf_idf = TfidfTransformer(sublinear_tf=True)
    if chain == "bp-knn":
        network = MLPClassifier((32,), "logistic", solver="sgd", max_iter=1)
        members = [("network", network), ("knn", _knn(round(documents**0.5)))]
        return [tf_idf, VotingClassifier(members, voting="soft", weights=[0.618, 0.382])]
    if chain == "sa-svm":
        c, gamma = map(float, re.search(r"C = (\S+), γ = (\S+),", " ".join(model.notes)).groups())
        return [tf_idf, SVC(C=c, gamma=gamma, cache_size=1000)]
    return {
        "graph-knn": [tf_idf, _knn(10)],
        "knn": [tf_idf, _knn(10)],
        "incremental-nb": [MultinomialNB()],
        "nb": [MultinomialNB()],
        "wcnb": [SelectKBest(chi2, k=2000), tf_idf, ComplementNB(norm=True)],
        "centroid": [tf_idf, SparseCentroid()],
    }[chain]


def _knn(k):
    return KNeighborsClassifier(k, metric="cosine")


def _rates(tag, texts):
    """Documents a second, by the clock and by CPU time."""
    tag(texts[-8:])
    endless, done = cycle(texts), 0
    start, cpu = time.perf_counter(), time.process_time()
    while time.perf_counter() - start < SECONDS:
        done += len(tag(list(islice(endless, BATCH))))
    return done / (time.perf_counter() - start), done / (time.process_time() - cpu)
