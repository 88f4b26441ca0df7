"""Users' files: reading each form, web pages, `tag --input` at ten times, and refusals.

python -m benchmarks.reading CORPORA_FOLDER [PART...]

The folder holds `sogou` and `toutiao`, `raw-folders.tar.xz` and `web-pages.tar.xz`.
"""

import argparse
import csv
import gzip
import json
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pyarrow
import xlsxwriter
from pyarrow import parquet
from resiliparse.extract.html2text import extract_plain_text

import tagtide
from benchmarks.corpora import split_file, write_rows
from tagtide import Document
from tagtide.corpus import Summary, read_corpus, read_labelled
from tagtide.corpus.writing import write_corpus

MB = 1_000_000
LEAST_BYTES = 20 * MB
MEMORY_CAP = 1 << 30


class Bench:
    def __init__(self, corpora: Path, scratch: Path) -> None:
        self.corpora = corpora
        self.scratch = scratch

    def documents(self, name: str, split: str) -> list[Document]:
        return read_labelled(split_file(self.corpora / name, split))

    def unpack(self, name: str) -> Path:
        with tarfile.open(self.corpora / f"{name}.tar.xz") as archive:
            archive.extractall(self.scratch / name, filter="data")
        return self.scratch / name

    @cached_property
    def model_file(self) -> Path:
        tagtide.train(self.documents("sogou", "train")).save(self.scratch / "sogou.model")
        return self.scratch / "sogou.model"


def best_cpu_seconds(work: Callable[[], object]) -> float:
    def used() -> float:
        return time.process_time() + sum(os.times()[2:4])  # a workbook is read by a child

    def once() -> float:
        started = used()
        work()
        return used() - started

    return min(once() for _ in range(3))


def write_forms(folder: Path, documents: list[Document]) -> Iterable[Path]:
    rows = [(d.id, d.label, d.text) for d in documents]
    english, chinese = ("id", "label", "text"), ("编号", "类别", "正文")
    objects = [dict(zip(english, row, strict=True)) for row in rows]
    yield write_rows(folder / "utf-8.jsonl", objects)
    parquet.write_table(
        pyarrow.Table.from_pylist(objects), folder / "plain.parquet", compression=None
    )
    yield folder / "plain.parquet"
    texts = {
        "array.json": json.dumps(objects, ensure_ascii=False),
        "fasttext.txt": "".join(f"__label__{r[1]} {' '.join(r[2].split())}\n" for r in rows),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")
        yield folder / name
    for name, encoding, delimiter, header in (
        ("gb18030.csv", "gb18030", ",", chinese),
        ("semicolons-bom.csv", "utf-8-sig", ";", english),
        ("utf-16.tsv", "utf-16", "\t", english),
    ):
        with (folder / name).open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows([header, *rows])
        yield folder / name


def forms(bench: Bench) -> None:
    """Each form: the speed of reading it, and whether it is tagged as JSON Lines is."""
    model = tagtide.load(bench.model_file)
    for name in ("sogou", "toutiao"):
        documents = bench.documents(name, "test")
        expected = [tag.label for tag in model.tag(documents)]
        copies = max(1, LEAST_BYTES // sum(len(d.text.encode()) for d in documents))
        write_corpus(bench.scratch / "sheet.xlsx", documents)
        for path in [*write_forms(bench.scratch, documents * copies), bench.scratch / "sheet.xlsx"]:
            seconds = best_cpu_seconds(lambda path=path: sum(1 for _ in read_corpus(path)))
            got = [tag.label for tag in model.tag(read_labelled(path)[: len(documents)])]
            differing = sum(a != b for a, b in zip(got, expected, strict=True))
            speed = path.stat().st_size / MB / seconds
            print(f"{name:8} {path.name:19} {speed:6.0f} MB/s, {differing} predictions differ")


def folders(bench: Bench) -> None:
    root = bench.unpack("raw-folders")
    summary = Summary()
    read_labelled(sorted(root.iterdir()), summary=summary)
    print(
        f"raw folders: {summary.documents} of {sum(p.is_file() for p in root.rglob('*'))} files "
        f"read, {len(summary.damaged_files)} of them damaged"
    )


def pages(bench: Bench) -> None:
    root, model = bench.unpack("web-pages"), tagtide.load(bench.model_file)
    documents = list(read_corpus(root))
    labelled = sum(bool(tag.label) for tag in model.tag(documents))
    from_text = len(documents) / best_cpu_seconds(lambda: model.tag(documents))
    from_files = len(documents) / best_cpu_seconds(lambda: model.tag(read_corpus(root)))
    peer = best_cpu_seconds(
        lambda: [extract_plain_text(d.html, main_content=True) for d in documents]
    )
    print(
        f"pages: {labelled} of {len(documents)} labelled; {from_text:.0f} a second from HTML, "
        f"{from_files:.0f} from files; resiliparse's main text alone, {len(documents) / peer:.0f}"
    )


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float
    message: str


def run_tagtide(*arguments: object, capped: int = 0) -> Run:
    def cap() -> None:
        if capped:
            resource.setrlimit(resource.RLIMIT_AS, (capped, capped))

    # A child's peak memory starts at its parent's, so a small process stands in between.
    meter = (
        "import os, sys; child = os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]); "
        "used = os.wait4(child, 0)[2]; "
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss, file=sys.stderr)"
    )
    command = [sys.executable, "-c", meter, sys.executable, "-m", "tagtide", *map(str, arguments)]
    started = time.monotonic()
    done = subprocess.run(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, preexec_fn=cap
    )
    *message, usage = done.stderr.splitlines()
    cpu, peak = map(float, usage.split())
    return Run(time.monotonic() - started, cpu, peak * 1024 / MB, " ".join(message))


def scaling(bench: Bench) -> None:
    documents = bench.documents("sogou", "test")
    for times in (1, 10):
        path = bench.scratch / "input.jsonl"
        write_corpus(path, documents * times)
        run = run_tagtide("tag", bench.model_file, "--input", path, "--json")
        print(
            f"tag --input, {len(documents) * times:,} articles: {run.seconds:.1f} s, "
            f"{run.cpu_seconds:.1f} s of CPU, {run.peak_mb:.0f} MB"
        )
    run = min(run_tagtide("tag", bench.model_file, "央行宣布降准") for _ in range(3))
    print(f"tag MODEL TEXT: {run.seconds:.2f} s, {run.cpu_seconds:.2f} s of CPU")


def write_past_limits(folder: Path) -> Iterable[Path]:
    texts = {
        "9-mib.jsonl": json.dumps({"text": "a " * (9 << 19)}),
        "100-mib.csv": "text\n" + "a " * (50 << 20),
        "100-mib.json": json.dumps([{"text": "a " * (50 << 20)}]),
        "deep.jsonl": '{"text": ' + "[" * 1_000_000 + "]" * 1_000_000 + "}",
        "deep.html": "<div>" * 150_000,
        "many-tags.html": "<p>a" * 1_500_000,
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
        yield folder / name
    mebibyte = b"a" * (1 << 20)
    (folder / "2-gib-line.txt.gz").write_bytes(gzip.compress(mebibyte) * 2048)
    yield folder / "2-gib-line.txt.gz"
    with (
        zipfile.ZipFile(
            folder / "512-mib.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as book,
        book.open("xl/sharedStrings.xml", "w") as part,
    ):
        for _ in range(512):
            part.write(mebibyte)
    yield folder / "512-mib.xlsx"


def refusals(bench: Bench) -> None:
    """The whole command under a 1 GiB cap, beside the same command on a small input."""
    small = bench.scratch / "small.txt"
    small.write_text("央行宣布降准", "utf-8")
    for path in [small, *write_past_limits(bench.scratch)]:
        run = run_tagtide("tag", bench.model_file, "--input", path, capped=MEMORY_CAP)
        message = run.message.replace(f"{bench.scratch}{os.sep}", "")
        print(f"{path.name:18} {run.seconds:.2f} s, {run.cpu_seconds:.2f} s of CPU  {message}")


def totals(bench: Bench) -> None:
    """`train` under a 2 GiB cap, on small files that unpack to gigabytes."""
    workbook, rows = bench.scratch / "one-text.xlsx", bench.scratch / "long-rows.jsonl.gz"
    with xlsxwriter.Workbook(workbook) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", *["a " * 15_000] * 100_000])
        sheet.write_column(0, 1, ["label", *"ab" * 50_000])
    row = json.dumps({"label": "a", "text": "a " * (1 << 19)}) + "\n"
    rows.write_bytes(gzip.compress(row.encode()) * 6000)
    for path in (workbook, rows):
        run = run_tagtide("train", path, "-o", bench.scratch / "a.model", capped=2 * MEMORY_CAP)
        message = run.message.replace(f"{bench.scratch}{os.sep}", "")
        print(f"{path.name:18} {run.cpu_seconds:.2f} s of CPU, {run.peak_mb:.0f} MB  {message}")


PARTS = {part.__name__: part for part in (forms, folders, pages, scaling, refusals, totals)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.corpora, Path(scratch))
        for name in arguments.parts or PARTS:
            PARTS[name](bench)


if __name__ == "__main__":
    main()
