"""Each stack trains from a JSON Lines file, and loads as a function from texts to tags."""

import logging
import pickle
import sys
from pathlib import Path

import rjieba

from benchmarks.corpora import read_rows, whole_text

LABEL = "__label__"


class Tagtide:
    title = "tagtide"

    def train_command(self, corpus, model):
        return [sys.executable, "-m", "tagtide", "train", corpus, "-o", model]

    def serve_command(self, model, url):
        return [sys.executable, "-m", "tagtide", "run", "--model", model, "--redis", url]

    def document(self, row):
        from tagtide import Document

        return Document(row["text"], row["title"]) if row.get("title") else row["text"]

    def label(self, tag):
        return tag.label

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

    def label(self, tag):
        return tag[0]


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
                out.write(f"{LABEL}{row['label']} {spaced(whole_text(row))}\n")
        trained = fasttext.train_supervised(
            str(lines), epoch=25, dim=32, lr=0.5, thread=2, verbose=0
        )
        trained.save_model(model)

    def load(self, model):
        import fasttext

        predict = fasttext.load_model(model).predict

        def tag(texts):
            labels, scores = predict([spaced(text) for text in texts])
            pairs = zip(labels, scores, strict=True)
            return [(label[0][len(LABEL) :], float(score[0])) for label, score in pairs]

        return tag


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
        from sklearn.pipeline import make_pipeline
        from sklearn.svm import LinearSVC

        rows = list(read_rows(corpus))
        pipeline = make_pipeline(TfidfVectorizer(sublinear_tf=True, **self.terms()), LinearSVC())
        pipeline.fit([whole_text(row) for row in rows], [row["label"] for row in rows])
        Path(model).write_bytes(pickle.dumps(pipeline))

    def load(self, model):
        pipeline = pickle.loads(Path(model).read_bytes())

        def tag(texts):
            margins = pipeline.decision_function(texts)
            labels = pipeline.classes_[margins.argmax(axis=1)]
            return list(zip(labels.tolist(), margins.max(axis=1).tolist(), strict=True))

        return tag


class ScikitCharacters(Scikit):
    name, title = "sklearn-characters", "characters, scikit-learn"

    def terms(self):
        return {"analyzer": "char", "ngram_range": (1, 2)}


STACKS = {"tagtide": Tagtide()} | {s.name: s for s in (FastText(), Scikit(), ScikitCharacters())}
