"""With the default encoder, which is downloaded from the Hugging Face hub on the first run."""

import json
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import snapshot_download

import tagtide
from tagtide.testing import assert_conforms
from tagtide_embeddings.classifier import Embeddings
from tagtide_embeddings.encoder import load_encoder

NEWS = [
    ("球队在足球联赛中夺得冠军", "体育"),
    ("教练称赞篮球队员的防守", "体育"),
    ("央行宣布下调贷款利率", "财经"),
    ("股市大涨，银行股领先", "财经"),
]
FILES = ["config.json", "model.safetensors", "tokenizer.json"]


def test_it_keeps_the_contract():
    assert_conforms("tagtide-embeddings")


def test_its_vectors_are_those_of_sentence_transformers():
    oracle = pytest.importorskip("sentence_transformers").SentenceTransformer(Embeddings.model)
    texts = ["央行宣布下调贷款利率", "Goal!", "球队夺得冠军。" * 200]
    expected = oracle.encode(texts, normalize_embeddings=True)
    assert np.allclose(load_encoder(Embeddings.model, 128)(texts), expected, atol=1e-4)


def test_a_model_trained_on_chinese_tags_english(tmp_path):
    tagtide.train(NEWS, chain="embeddings").save(tmp_path / "news.model")
    tags = tagtide.load(tmp_path / "news.model").tag(
        ["The striker scored twice", "Bond yields fell"]
    )
    assert [tag.label for tag in tags] == ["体育", "财经"]


def test_a_folder_gives_the_same_vectors_and_its_code_is_not_run(tmp_path):
    snapshot = Path(snapshot_download(Embeddings.model, allow_patterns=FILES))
    for name in FILES[1:]:
        (tmp_path / name).symlink_to(snapshot / name)
    settings = json.loads((snapshot / "config.json").read_bytes())
    settings["auto_map"] = {"AutoModel": "custom.Model"}
    (tmp_path / "config.json").write_text(json.dumps(settings))
    (tmp_path / "custom.py").write_text("raise SystemExit('the code was run')")
    texts = [text for text, _ in NEWS]
    assert np.allclose(
        load_encoder(tmp_path, 128)(texts), load_encoder(Embeddings.model, 128)(texts)
    )
