"""The results of `tagtide tag`: for people, for programs, and for spreadsheets."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from unicodedata import east_asian_width

from tagtide.chain.document import Document
from tagtide.chain.registry import registry
from tagtide.cli.terminal import one_line, progress_bars
from tagtide.corpus.rows import Rows
from tagtide.corpus.writing import is_table, json_text, write_rows
from tagtide.operations.tagging import Ranked, RowTagger, TaggedRow
from tagtide.progress import track

Tagged = Iterable[tuple[Rows, list[TaggedRow]]]

_EXCERPT = 28
_HEADER = ("id", "label", "score", "text")


def print_json_lines(tagged: Tagged) -> None:
    for _, results in tagged:
        rows = (each if each.outputs is None else each.flat() for each in results)
        sys.stdout.buffer.write(json_text(rows).encode())
        sys.stdout.buffer.flush()


def print_lines(tagged: Tagged) -> None:
    """Aligned under a header on a terminal; elsewhere a tab-separated line for each document."""
    aligned = _Columns() if sys.stdout.isatty() else None
    for batch, results in tagged:
        rows = list(map(_cells, batch.documents, results))
        print("\n".join(aligned.lines(rows) if aligned else map("\t".join, rows)), flush=True)


def _cells(document: Document, result: TaggedRow) -> list[str]:
    text = (document.title or document.text)[: 10 * _EXCERPT]
    cells = [one_line(result.id), one_line(result.label), f"{result.score:.3f}"]
    cells.append(one_line(text, _EXCERPT) if text or not document.html else "(a web page)")
    remarks = {
        "abstained": result.reason,
        "guess": result.guess,
        "labels": _joined(result.labels),
        "top": _joined(result.top),
        "terms": _joined(result.terms),
    } | (result.outputs or {})
    return cells + [one_line(f"{name}: {words}") for name, words in remarks.items() if words]


def _joined(ranked: Ranked | None) -> str:
    return ", ".join("{} {:.2f}".format(*each.values()) for each in ranked or ())


class _Columns:
    """Columns that widen as rows come, since a pipe's rows cannot wait for the last."""

    def __init__(self) -> None:
        self.widths: list[int] = []

    def lines(self, rows: Sequence[Sequence[str]]) -> Iterator[str]:
        if not self.widths:
            rows, self.widths = [_HEADER, *rows], [0] * (len(_HEADER) - 1)
        self.widths = [
            max(width, *(_width(row[at]) for row in rows)) for at, width in enumerate(self.widths)
        ]
        for row in rows:
            pairs = zip(row, self.widths, strict=False)
            start = "".join(cell + " " * (width + 2 - _width(cell)) for cell, width in pairs)
            text, *remarks = row[len(self.widths) :]
            yield (start + text).rstrip()
            yield from (" " * (self.widths[0] + 2) + remark for remark in remarks)


def _width(text: str) -> int:
    return len(text) + sum(east_asian_width(character) in "WF" for character in text)


def write_file(path: Path, tagged: Tagged, tagger: RowTagger) -> int:
    """A table gets the user's own columns and then ours; JSON Lines gets the results alone."""
    ours = _our_columns(tagger)
    if is_table(path):
        rows = (
            {**batch.cells(row), **{name: cell(result) for name, cell in ours.items()}}
            for batch, results in tagged
            for row, result in enumerate(results)
        )
    else:
        rows = (result.flat() for _, results in tagged for result in results)
    with progress_bars():
        return write_rows(path, track(rows, "Tagging"), last=list(ours))


def _our_columns(tagger: RowTagger) -> dict[str, Callable[[TaggedRow], object]]:
    columns: dict[str, Callable[[TaggedRow], object]] = {
        "predicted_label": lambda result: result.label,
        "predicted_score": lambda result: result.score,
        "abstain_reason": lambda result: result.reason,
    }
    if tagger.model.decision.cut:
        columns["predicted_guess"] = lambda result: result.guess
    if tagger.model.several:
        columns["predicted_labels"] = lambda r: "|".join(str(n["label"]) for n in r.labels or ())
    if tagger.top:
        columns["top_labels"] = lambda result: _joined(result.top)
    if tagger.explain:
        columns["deciding_terms"] = lambda result: _joined(result.terms)
    return columns | {each.name: partial(_output, each.name) for each in registry().outputs}


def _output(name: str, result: TaggedRow) -> str:
    return (result.outputs or {}).get(name, "")
