"""Every chain on every corpus, trained by the real command in a process of its own."""

import sys
import tempfile
from pathlib import Path

import tagtide
from benchmarks.corpora import split_file
from benchmarks.papers.tables import print_table
from benchmarks.processes import run
from tagtide.chain.spec import load_chain
from tagtide.learning.comparison import warm_up
from tagtide.learning.evaluation import evaluate

CHAINS = ("bp-knn", "graph-knn", "incremental-nb", "wcnb", "sa-svm", "nb", "knn", "centroid")
HEADER = ("Chain", "Accuracy %", "Macro-F1 %", "Kappa", "Train s", "CPU s", "Peak MB", "Model MB")


def every_chain(corpora):
    for name, corpus in corpora.items():
        print_table(name, HEADER, (_row(chain, corpus) for chain in CHAINS))


def _row(chain, corpus):
    warm_up(load_chain(chain))
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")
        arguments = ["train", split_file(corpus, "train"), "--chain", chain, "-o", model]
        cost = run([sys.executable, "-m", "tagtide", *arguments])
        result = evaluate(tagtide.load(model), split_file(corpus, "test"))
        size = model.stat().st_size
    quality = (
        f"{100 * result.accuracy:.2f}",
        f"{100 * result.macro_f1:.2f}",
        f"{result.kappa:.4f}",
    )
    spent = (f"{cost.seconds:.1f}", f"{cost.cpu_seconds:.1f}", f"{cost.peak_megabytes:,.0f}")
    return (chain, *quality, *spent, f"{size / 1e6:.1f}")
