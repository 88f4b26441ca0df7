"""python -m benchmarks.training CORPUS...: growth, the solver, calibration and start-up."""

import json
import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.corpora import read_rows, split_file, write_rows
from benchmarks.processes import fill_caches, run

TAGTIDE = [sys.executable, "-m", "tagtide"]


def spliced(rows, times):
    """Distinct documents, each the first half of one and the second of another with its label."""
    rng, texts = random.Random(0), {}
    for row in rows:
        texts.setdefault(row["label"], []).append(row["text"])
    for row in rows * times:
        head, tail = row["text"], rng.choice(texts[row["label"]])
        yield {"label": row["label"], "text": head[: len(head) // 2] + tail[len(tail) // 2 :]}


def subdivided(rows, labels):
    """Each label cut at random into many: the hardest case, as nothing tells them apart."""
    parts = -(-labels // len({row["label"] for row in rows}))
    return ({**row, "label": f"{row['label']}{n % parts}"} for n, row in enumerate(rows))


def write_variants(corpus, scratch):
    rows = list(read_rows(split_file(corpus, "train")))
    write_rows(scratch / "as it is.jsonl", rows)
    write_rows(scratch / "ten times the documents.jsonl", spliced(rows, 10))
    write_rows(scratch / "200 labels.jsonl", subdivided(rows, 200))


def solvers(corpus, _):
    """CPU seconds and held-out accuracy of both solvers, on one matrix at one tolerance."""
    from dataclasses import replace

    import numpy as np
    from sklearn.svm import LinearSVC

    from tagtide.chain.spec import load_chain
    from tagtide.corpus import read_labelled
    from tagtide.learning.counting import count_corpus
    from tagtide.learning.fitting import fit

    chain = load_chain("default", {"classifier.balance": False, "classifier.bayes": 0})
    counts, held = count_corpus(chain, read_labelled(split_file(corpus, "train"))).labelled.split()
    fitted = fit(chain, counts)
    kept = counts.keep_terms(fitted.columns)
    examples = replace(kept, matrix=fitted.scorer.weigh(kept.matrix))
    svm = chain.classifier
    library = LinearSVC(C=svm.c, tol=svm.tolerance, intercept_scaling=0.125, dual=True)
    start = time.process_time()
    svm.fit(examples)
    middle = time.process_time()
    library.fit(examples.matrix, examples.classes)
    end = time.process_time()
    ours = fitted.score(held).argmax(axis=1) == held.classes
    weighted = fitted.scorer.weigh(held.keep_terms(fitted.columns).matrix)
    theirs = library.predict(weighted) == held.classes
    print(f"solver: {middle - start:.2f} s, {ours.mean():.2%}", end="; ")
    print(f"LinearSVC: {end - middle:.2f} s, {theirs.mean():.2%}")
    kernel_solvers(examples.take(np.arange(min(len(examples), 5000))))


def kernel_solvers(examples):
    """The same for `sa-svm`, given the kernel matrix."""
    from sklearn.svm import SVC

    from tagtide_plugins.sa_svm.svm import cosines, rbf, solve_labels

    gram, labels = rbf(cosines(examples.matrix, examples.matrix), 0.5), range(len(examples.labels))
    solve_labels(gram, examples, 10, [0])
    wide, start = gram.astype(float), time.process_time()
    solve_labels(gram, examples, 10, labels)
    middle = time.process_time()
    for label in labels:
        SVC(C=10, kernel="precomputed", tol=3e-3).fit(wide, examples.classes == label)
    print(f"kernel solver: {middle - start:.2f} s; SVC: {time.process_time() - middle:.2f} s")


def apart(job, corpus, scratch):
    """In its own process: a child's peak memory would start from this one's."""
    return run([sys.executable, "-m", "benchmarks.training", job.__name__, corpus, scratch]).output


def measure(corpus, scratch):
    print(f"\n{corpus.name}")
    apart(write_variants, corpus, scratch)
    for name in ("200 labels", "ten times the documents", "as it is"):
        cost = run([*TAGTIDE, "train", scratch / f"{name}.jsonl", "-o", scratch / "model"])
        print(f"train, {name}: {cost.seconds:.1f} s, {cost.peak_megabytes:,.0f} MB", flush=True)
    scores = run([*TAGTIDE, "eval", scratch / "model", split_file(corpus, "test"), "--json"]).output
    print(f"expected calibration error: {json.loads(scores)['calibration_error']:.3f}")
    print(apart(solvers, corpus, scratch), end="")
    for arguments in (["--help"], ["tag", scratch / "model", "央行宣布下调存款准备金率"]):
        seconds = median(run([*TAGTIDE, *arguments]).seconds for _ in range(7))
        print(f"tagtide {arguments[0]}: {seconds:.2f} s")


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        raise SystemExit(__doc__)
    if job := {job.__name__: job for job in (write_variants, solvers)}.get(sys.argv[1]):
        job(*map(Path, sys.argv[2:]))
    else:
        fill_caches()
        for folder in sys.argv[1:]:
            with tempfile.TemporaryDirectory() as temporary:
                measure(Path(folder), Path(temporary))
