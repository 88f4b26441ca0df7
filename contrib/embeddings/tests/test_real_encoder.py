"""With the default encoder, which is downloaded from the Hugging Face hub on the first run."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import snapshot_download
from sentence_transformers import SentenceTransformer

import tagtide
from tagtide.testing import assert_conforms
from tagtide_embeddings.classifier import Embeddings
from tagtide_embeddings.encoder import fetch_encoder, load_encoder

NEWS = [
    ("球队在足球联赛中夺得冠军", "体育"),
    ("教练称赞篮球队员的防守", "体育"),
    ("央行宣布下调贷款利率", "财经"),
    ("股市大涨，银行股领先", "财经"),
]
FILES = ["config.json", "model.safetensors", "tokenizer.json"]
RELEASED = Path(__file__).with_name("0.1.0.model")  # trained on made-up news
FORKING = """
import os, sys, time, tagtide, torch
torch.set_num_threads(2)
threads = lambda: len(os.listdir("/proc/self/task"))
before, deadline = threads(), time.monotonic() + 60
model = tagtide.load(sys.argv[1])
model.tag(["央行宣布下调贷款利率" * n for n in range(9)])
while threads() > before:
    assert time.monotonic() < deadline, "threads were left running"
    time.sleep(0.01)
if not os.fork():
    print(model.tag("The striker scored twice " * 9)[0].label, flush=True)
    os._exit(0)
os.wait()
"""


@pytest.fixture(autouse=True, scope="module")
def _fetched():
    fetch_encoder(Embeddings.model)


def test_a_model_of_the_first_release_gives_the_same_tags():
    tags = tagtide.load(RELEASED).tag(
        ["The striker scored twice", "央行調降利率", "医生 手机 疫苗"]
    )
    assert [tag.label for tag in tags] == ["体育", "财经", "健康"]
    assert [tag.score for tag in tags] == pytest.approx([0.7436, 0.9498, 0.8193], abs=1e-3)


def test_opening_a_model_downloads_nothing_and_names_the_command(tmp_path):
    command = [sys.executable, "-m", "tagtide", "tag", RELEASED, "央行"]
    variables = os.environ | {"HF_HUB_CACHE": str(tmp_path)}
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert f"`tagtide fetch-encoder {Embeddings.model}`" in done.stderr
    assert list(tmp_path.iterdir()) == []
    subprocess.run([*command[:3], "fetch-encoder", Embeddings.model], check=True)


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads through /proc")
def test_no_thread_outlives_tagging_so_that_a_forked_worker_can_tag():
    command = [sys.executable, "-c", FORKING, RELEASED]
    variables = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # as the command sets it
    assert subprocess.check_output(command, env=variables, text=True, timeout=300) == "体育\n"


def test_it_keeps_the_contract():
    assert_conforms("tagtide-embeddings")


def test_its_vectors_are_those_of_sentence_transformers():
    oracle = SentenceTransformer(Embeddings.model)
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
