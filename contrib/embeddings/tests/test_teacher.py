"""The `encoder` teacher, with a stand-in for the encoder, and its download from a local hub."""

import hashlib
import os
import random
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import tagtide
from tagtide.plugin import Memory
from tagtide_embeddings import encoder, teacher

TOPICS = ["sport", "money", "health"]
WORDS = {
    topic: [f"{'xyz'[n]}{a}{b}" for a in "abcdef" for b in "ghijk"]
    for n, topic in enumerate(TOPICS)
}


def news(count, seed):
    chance = random.Random(seed)
    return [(" ".join(chance.sample(WORDS[t], 4)), t) for _ in range(count) for t in TOPICS]


@pytest.fixture
def encoded(monkeypatch):
    """The texts given to an encoder that places a story only roughly near its topic's name."""
    texts, memory = [], Memory()

    def vector(text):
        meaning = [3 * (topic in text) + (text[0] == "xyz"[n]) for n, topic in enumerate(TOPICS)]
        return np.pad(meaning, (0, 5)) + np.random.default_rng(list(text.encode())).normal(
            0, 0.7, 8
        )

    def encode(batch):
        texts.extend(batch)
        return np.array(list(map(vector, batch)), np.float32)

    monkeypatch.setattr(encoder, "load_encoder", lambda *_: encode)
    monkeypatch.setattr(encoder, "fetch_encoder", lambda _: None)
    monkeypatch.setattr("tagtide.learning.training.CachedMemory", lambda _: memory)
    return texts


def train(pool, **options):
    chosen = teacher.EncoderTeacher(**options)
    return tagtide.train(topics=TOPICS, unlabeled=[text for text, _ in pool], teacher=chosen)


def test_names_alone_are_enough_and_the_model_needs_no_encoder(encoded):
    model, test = train(news(200, seed=1)), news(50, seed=2)
    del encoded[:]
    tags = model.tag([text for text, _ in test])
    assert np.mean([tag.label == label for tag, (_, label) in zip(tags, test, strict=True)]) > 0.95
    assert (encoded, model.chain.teacher) == ([], None)


def test_it_encodes_a_text_once_and_no_more_than_its_budget(encoded):
    train(news(200, seed=1), budget=50 * 100)
    assert len(encoded) == 100 + len(TOPICS)
    train(news(200, seed=1), budget=50 * 150)
    assert len(encoded) == len(set(encoded)) == 150 + len(TOPICS)
    train(news(200, seed=1), budget=50 * 150, model="another")
    assert len(encoded) == 2 * (150 + len(TOPICS))


def test_a_documents_scores_are_those_of_a_ridge_regression_without_it():
    chance = np.random.default_rng(0)
    vectors, guesses = chance.normal(size=(30, 4)), chance.uniform(0, 0.3, (30, 3))
    weights = guesses.sum(axis=1) + 0.01
    targets = guesses / weights[:, None] - guesses.sum(axis=0) / weights.sum()
    oracle = Ridge(teacher._ALPHA, fit_intercept=False).fit(vectors[1:], targets[1:], weights[1:])
    found = teacher._held_out_ridge(vectors, guesses)[:1]
    np.testing.assert_allclose(found, oracle.predict(vectors[:1]), atol=1e-6)


class Hub(BaseHTTPRequestHandler):
    """Has 3 MB under every name of `open/encoder`, and refuses the rest."""

    def do_HEAD(self):
        is_open = self.path.startswith("/open/encoder/")
        self.send_response(200 if is_open else 403)
        self.send_header("Content-Length", 3 * 10**6 * is_open)
        self.send_header("ETag", f'"{hashlib.sha256(self.path.encode()).hexdigest()}"')
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()
        return is_open

    def do_GET(self):
        for _ in range(3 * self.do_HEAD()):
            self.wfile.write(bytes(10**6))
            time.sleep(0.1)

    def log_message(self, *_):
        pass


_FETCH = """
import sys
from tagtide.progress import watched_by
from tagtide_embeddings.encoder import fetch_encoder

with watched_by(lambda items, description, total: print(description) or items):
    fetch_encoder(sys.argv[1])
"""


def test_a_download_shows_its_progress_and_a_refusal_is_named(tmp_path):
    pytest.importorskip("huggingface_hub")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        own = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "NO_PROXY": "127.0.0.1"}
        own |= {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_TOKEN": ""}
        opened, closed = (
            subprocess.run(
                [sys.executable, "-c", _FETCH, name],
                env=os.environ | own,
                capture_output=True,
                text=True,
            )
            for name in ("open/encoder", "closed/encoder")
        )
        hub.shutdown()
    assert "Downloading the encoder (3 MB)" in opened.stdout, opened.stderr
    assert "cannot load the encoder closed/encoder: the hub answered 403" in closed.stderr
