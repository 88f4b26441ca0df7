"""The plugin's own logic, with a stand-in for the encoder. Needs neither torch nor a download."""

import json
import subprocess
import sys
import zlib

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import tagtide
from tagtide.plugin import Batch, Examples, Matrix, Vocabulary
from tagtide.testing import run_checks
from tagtide_embeddings import cache, classifier, encoder

NEWS = [
    (f"{word}{n}", label) for n in range(10) for word, label in [("足球", "体育"), ("利率", "财经")]
]
SYNONYMS = str.maketrans("蹴鞠", "足球")


class StandIn:
    """Counts hashed characters, and knows one pair of synonyms."""

    def __init__(self):
        self.encoded, self.seed = [], 0

    def __call__(self, texts):
        self.encoded += texts
        vectors = np.array([self._vector(text) for text in texts], np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def _vector(self, text):
        characters = f"^{text.translate(SYNONYMS)}"
        return np.bincount([zlib.crc32(c.encode(), self.seed) % 61 for c in characters], None, 61)


@pytest.fixture
def stand_in(monkeypatch):
    stand_in = StandIn()
    monkeypatch.setattr(encoder, "load_encoder", lambda *_: stand_in)
    monkeypatch.setattr(classifier, "_fetch_once", lambda _: None)
    classifier._shared_encoder.cache_clear()
    yield stand_in
    classifier._shared_encoder.cache_clear()


def test_it_keeps_the_contract(stand_in, monkeypatch):
    # Another process would not have the stand-in. The real encoder's test makes that check.
    monkeypatch.setattr("tagtide.testing.model_checks.in_another_process", lambda s: [""] * len(s))
    assert [result for result in run_checks("tagtide-embeddings") if result.failure] == []


def test_it_is_ridge_regression_weighted_by_how_sure_each_label_is(stand_in):
    texts = [text for text, _ in NEWS]
    targets = np.random.default_rng(0).uniform(0, 0.3, (len(texts), 3)).astype(np.float32)
    matrix, sureness = Matrix((len(texts), 0)), targets.sum(axis=1)
    stage = classifier.Embeddings(alpha=0.5)
    state = stage.fit(Examples(matrix, texts, targets, list("abc"), Vocabulary.empty()))
    oracle = Ridge(alpha=0.5).fit(stand_in(texts), targets / sureness[:, None], sureness)
    scores = stage.loaded(state).score(Batch(matrix, texts))
    assert scores == pytest.approx(oracle.predict(stand_in(texts)), abs=1e-4)


def test_it_tags_a_text_that_shares_no_term_with_the_corpus(stand_in):
    assert tagtide.train(NEWS).tag("蹴鞠")[0].label == ""
    assert tagtide.train(NEWS, chain="embeddings").tag("蹴鞠")[0].label == "体育"


def test_training_encodes_each_text_once_however_large_the_corpus(stand_in, monkeypatch):
    monkeypatch.setattr(cache, "SMALLEST", 3)
    tagtide.train(NEWS, chain="embeddings")
    assert len(stand_in.encoded) == len(set(stand_in.encoded)) >= len(NEWS)


def test_the_cache_forgets_the_texts_that_it_saw_longest_ago(stand_in, monkeypatch):
    monkeypatch.setattr(cache, "SMALLEST", 2)
    embed = cache.CachedEncoder(stand_in)
    assert np.array_equal(embed(list("abca")), StandIn()(list("abca")))
    embed(list("cab"))
    assert stand_in.encoded == list("abcb")


def test_a_model_refuses_an_encoder_that_it_was_not_trained_with(stand_in, tmp_path):
    tagtide.train(NEWS, chain="embeddings").save(tmp_path / "news.model")
    classifier._shared_encoder.cache_clear()
    stand_in.seed = 1
    with pytest.raises(tagtide.TagtideError, match="not the one that this model was trained with"):
        tagtide.load(tmp_path / "news.model")


def write_encoder(folder, weights="model.safetensors", **settings):
    (folder / "config.json").write_text(json.dumps(settings))
    (folder / weights).touch()
    (folder / "tokenizer.json").touch()
    return folder


def test_settings_that_could_name_code_are_dropped(tmp_path):
    plain = {"model_type": "bert", "hidden_size": 384, "hidden_act": "gelu"}
    naming_code = {
        "auto_map": {"AutoModel": "custom.Model"},
        "attn_implementation": "someone/kernel",
        "_attn_implementation_internal": "someone/kernel",
        "quantization_config": {"quant_method": "other"},
        "transformers_weights": "other.bin",
    }
    assert encoder.plain_settings(write_encoder(tmp_path, **plain, **naming_code)) == plain


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"model_type": "custom"}, "its architecture 'custom' is not one of"),
        ({"model_type": "bert", "weights": "pytorch_model.bin"}, "it has no model.safetensors"),
    ],
)
def test_an_encoder_that_needs_its_own_code_or_pickle_is_refused(tmp_path, files, message):
    options = {
        "classifier": {"name": "embeddings", "folder": str(write_encoder(tmp_path, **files))}
    }
    with pytest.raises(tagtide.TagtideError, match=message):
        tagtide.train(NEWS, options=options)


def test_loading_the_plugin_imports_nothing_heavy():
    program = "import sys, tagtide_embeddings; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"torch", "transformers", "tokenizers", "huggingface_hub"} & set(modules)
