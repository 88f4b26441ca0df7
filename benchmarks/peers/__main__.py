"""python -m benchmarks.peers CORPORA: accuracy, training, and speed in process and by stream."""

import argparse
import json
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path
from statistics import median

from benchmarks.corpora import find_corpora, read_rows, split_file, write_rows
from benchmarks.peers.by_stream import drain, loaded_server
from benchmarks.peers.stacks import STACKS
from benchmarks.processes import fill_caches, run

COLUMNS = {
    "accuracy": ("accuracy or micro-F1 %", "{:.2f}"),
    "macro": ("macro-F1 %", "{:.2f}"),
    "train": ("train s", "{:.1f}"),
    "train_cpu": ("CPU s", "{:.1f}"),
    "train_peak": ("peak MB", "{:,.0f}"),
    "process_rate": ("in process /s", "{:,.0f}"),
    "process_cpu": ("CPU µs", "{:,.1f}"),
    "process_alone": ("alone µs", "{:,.0f}"),
    "stream_rate": ("by stream /s", "{:,.0f}"),
    "stream_cpu": ("CPU µs", "{:,.1f}"),
    "stream_memory": ("worker MB", "{:,.0f}"),
}


def job(name, stack, model, corpus):
    command = [sys.executable, "-m", "benchmarks.peers.jobs", name, stack, model, corpus]
    return json.loads(run(command).output)


def measure(corpus, names, rounds, first, scratch):
    """Each stack's figures: a list for each column, from rounds in which the stacks take turns."""
    train, test = split_file(corpus, "train"), split_file(corpus, "test")
    if first:
        train = write_rows(scratch / "train.jsonl", islice(read_rows(train), first))
    figures = {name: {column: [] for column in COLUMNS} for name in names}

    def record(name, prefix, results):
        for key, value in results.items():
            scale = 1e6 if key in ("cpu", "alone") else 1
            figures[name][prefix + key].append(value * scale)

    for name in names:
        seconds, cpu, peak, _ = run(STACKS[name].train_command(train, scratch / name))
        record(name, "", {"train": seconds, "train_cpu": cpu, "train_peak": peak})
        record(name, "", job("accuracy", name, scratch / name, test))
    if rounds:
        with loaded_server(corpus) as rig:
            for name in names * rounds:
                record(name, "process_", job("speed", name, scratch / name, test))
                command = STACKS[name].serve_command(scratch / name, rig.url)
                record(name, "stream_", drain(command, rig))
    return figures


def report(corpus, figures):
    print(f"\n{corpus.name}\n\n| stack | {' | '.join(title for title, _ in COLUMNS.values())} |")
    print("|---" * (len(COLUMNS) + 1) + "|")
    for name, row in figures.items():
        cells = [form.format(median(row[c])) if row[c] else "" for c, (_, form) in COLUMNS.items()]
        print(f"| {STACKS[name].title} | {' | '.join(cells)} |")
    if {"tagtide", "fasttext"} <= figures.keys():
        ours, theirs = figures["tagtide"], figures["fasttext"]
        ratios = [[a / b for a, b in zip(ours[c], theirs[c], strict=True)] for c in COLUMNS]
        cells = [f"{median(ratio):.2f}x" if ratio else "" for ratio in ratios]
        print(f"| tagtide / fastText | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", help="a corpus folder, or a folder of them")
    parser.add_argument("--stacks", nargs="+", choices=STACKS, default=list(STACKS)[:3])
    parser.add_argument("--rounds", type=int, default=3, help="of timing; 0 for accuracy alone")
    parser.add_argument("--first", type=int, help="train on only this many documents")
    arguments = parser.parse_args()
    fill_caches()
    for corpus in [found for folder in arguments.corpora for found in find_corpora(folder)]:
        # A process for each corpus, since a command's peak memory starts from its parent's.
        with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as child:
            given = (arguments.stacks, arguments.rounds, arguments.first, Path(scratch))
            report(corpus, child.submit(measure, corpus, *given).result())


if __name__ == "__main__":
    main()
