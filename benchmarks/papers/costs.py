"""Every chain on every corpus, trained and evaluated by the real command."""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.corpora import split_file
from benchmarks.papers.tables import print_table
from benchmarks.processes import run

CHAINS = ("bp-knn", "graph-knn", "incremental-nb", "wcnb", "sa-svm", "nb", "knn", "centroid")
HEADER = ("Chain", "Accuracy %", "Macro-F1 %", "Kappa", "Train s", "CPU s", "Peak MB", "Model MB")


def every_chain(corpora):
    # Compile the kernels now, so that no measurement includes it.
    pairs = [(f"{word}比分{n}", word) for word in ("足球", "银行") for n in range(9)]
    run(
        [
            sys.executable,
            "-c",
            f"import tagtide\nfor c in {CHAINS}: tagtide.train({pairs}, chain=c)",
        ]
    )
    for name, corpus in corpora.items():
        print_table(name, HEADER, (_row(chain, corpus) for chain in CHAINS))


def _tagtide(*arguments):
    return run([sys.executable, "-m", "tagtide", *arguments])


def _row(chain, corpus):
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")
        cost = _tagtide("train", split_file(corpus, "train"), "--chain", chain, "-o", model)
        result = json.loads(_tagtide("eval", model, split_file(corpus, "test"), "--json").output)
        size = model.stat().st_size
    shares = (f"{100 * result[name]:.2f}" for name in ("accuracy", "macro_f1"))
    spent = (f"{cost.seconds:.1f}", f"{cost.cpu_seconds:.1f}", f"{cost.peak_megabytes:,.0f}")
    return (chain, *shares, f"{result['kappa']:.4f}", *spent, f"{size / 1e6:.1f}")
