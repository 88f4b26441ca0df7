"""Each stack trains from a JSON Lines file, and loads as a function from texts to tags.

A peer's tag is a topic and its score. Where the corpus has `labels`, it is a list of them.
"""

import logging
import pickle
import sys
from pathlib import Path

import rjieba

from benchmarks.corpora import read_rows, topics_of, whole_text

LABEL, SPACE = "__label__", "␣"


class Tagtide:
    title = "tagtide"

    def train_command(self, corpus, model):
        return [sys.executable, "-m", "tagtide", "train", corpus, "-o", model]

    def serve_command(self, model, url):
        return [sys.executable, "-m", "tagtide", "run", "--model", model, "--redis", url]

    def document(self, row):
        from tagtide import Document

        text = row.get("text", "")
        return Document(text, row["title"]) if row.get("title") else text

    def topics(self, tag):
        return {topic for topic, _ in tag.labels} or {tag.label}

    def load(self, model):
        import tagtide

        return tagtide.load(model).tag


class Glued:
    """A peer, which benchmarks.peers.jobs trains and serves."""

    def train_command(self, corpus, model):
        return [sys.executable, "-m", "benchmarks.peers.jobs", "train", self.name, model, corpus]

    def serve_command(self, model, url):
        return [sys.executable, "-m", "benchmarks.peers.jobs", "serve", self.name, model, url]

    def document(self, row):
        return whole_text(row)

    def topics(self, tag):
        return {topic for topic, _ in tag} if isinstance(tag, list) else {tag[0]}


def spaced(text):
    # Lower case helps English, and would only slow Chinese down.
    return " ".join(rjieba.cut(text.lower() if text.isascii() else text)).replace("\n", " ")


class FastText(Glued):
    name, title = "fasttext", "rjieba, fastText"

    def train(self, corpus, model):
        import fasttext

        lines = Path(f"{model}.txt")
        with lines.open("w", encoding="utf-8") as out:
            for row in read_rows(corpus):
                labels = " ".join(LABEL + topic.replace(" ", SPACE) for topic in topics_of(row))
                out.write(f"{labels} {spaced(whole_text(row))}\n")
        several = {"loss": "ova", "epoch": 50, "lr": 1.0} if "labels" in row else {}
        options = {"epoch": 25, "dim": 32, "lr": 0.5, "thread": 2, "verbose": 0} | several
        trained = fasttext.train_supervised(str(lines), **options)
        trained.save_model(model)

    def load(self, model):
        import fasttext

        trained = fasttext.load_model(model)
        predict = trained.predict
        names = {label: label[len(LABEL) :].replace(SPACE, " ") for label in trained.labels}

        def tag(texts):
            labels, scores = predict([spaced(text) for text in texts])
            pairs = zip(labels, scores, strict=True)
            return [(names[label[0]], float(score[0])) for label, score in pairs]

        def one_against_all(texts):
            labels, scores = predict([spaced(text) for text in texts], k=-1, threshold=0.5)
            pairs = zip(labels, scores, strict=True)
            return [list(zip(map(names.get, ours), s.tolist(), strict=True)) for ours, s in pairs]

        return one_against_all if trained.f.getArgs().loss.name == "ova" else tag


def jieba_words(text):
    import jieba

    jieba.setLogLevel(logging.ERROR)
    return [word for word in jieba.cut(text) if not word.isspace()]


class Scikit(Glued):
    name, title = "sklearn", "jieba, scikit-learn"

    def terms(self):
        return {"tokenizer": jieba_words, "token_pattern": None}

    def train(self, corpus, model):
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.multiclass import OneVsRestClassifier
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import MultiLabelBinarizer
        from sklearn.svm import LinearSVC

        rows, sets = list(read_rows(corpus)), None
        if "labels" in rows[0]:
            sets, svm = (
                MultiLabelBinarizer(),
                OneVsRestClassifier(LinearSVC(class_weight="balanced")),
            )
            targets = sets.fit_transform(map(topics_of, rows))
        else:
            svm, targets = LinearSVC(), [row["label"] for row in rows]
        pipeline = make_pipeline(TfidfVectorizer(sublinear_tf=True, **self.terms()), svm)
        pipeline.fit([whole_text(row) for row in rows], targets)
        Path(model).write_bytes(pickle.dumps((pipeline, sets)))

    def load(self, model):
        pipeline, sets = pickle.loads(Path(model).read_bytes())

        def one_against_all(texts):
            return [
                [
                    (sets.classes_[n], float(row[n]))
                    for n in (-row).argsort()[: max((row > 0).sum(), 1)]
                ]
                for row in pipeline.decision_function(texts)
            ]

        def tag(texts):
            margins = pipeline.decision_function(texts)
            labels = pipeline.classes_[margins.argmax(axis=1)]
            return list(zip(labels.tolist(), margins.max(axis=1).tolist(), strict=True))

        return one_against_all if sets else tag


class ScikitCharacters(Scikit):
    name, title = "sklearn-characters", "characters, scikit-learn"

    def terms(self):
        return {"analyzer": "char", "ngram_range": (1, 2)}


STACKS = {"tagtide": Tagtide()} | {s.name: s for s in (FastText(), Scikit(), ScikitCharacters())}
