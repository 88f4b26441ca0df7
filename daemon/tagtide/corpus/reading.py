"""Any corpus as documents."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias, cast

from tagtide.chain.document import Document
from tagtide.chain.topics import without_ancestors
from tagtide.corpus.fields import find_columns, listed
from tagtide.corpus.formats.records import read_items
from tagtide.corpus.label_checks import check_labels
from tagtide.corpus.labels import spellings
from tagtide.corpus.options import ReadOptions
from tagtide.corpus.rows import Rows
from tagtide.corpus.streams import is_named_like_corpus, name_of
from tagtide.corpus.summary import Summary
from tagtide.errors import CorpusError
from tagtide.progress import track

Location: TypeAlias = str | os.PathLike[str]
#: A path, `-`, several of those, or the documents themselves.
Source: TypeAlias = (
    Location | Iterable[Location | Document | Mapping[str, Any] | tuple[str, object]]
)

# Past this share of unreadable rows, the fault lies with the file and not with a few rows.
_MOST_UNREADABLE = 0.25


def read_batches(
    source: Source,
    options: ReadOptions | None = None,
    summary: Summary | None = None,
    live: bool = True,
) -> Iterator[Rows]:
    """Every row, readable or not. When `live`, a pipe's rows come as soon as they arrive."""
    from tagtide.corpus.detection import read_path

    options, summary = options or ReadOptions(), summary or Summary()
    paths, items = _paths_or_items(source)
    for path in paths:
        if str(path) != "-" and not os.path.lexists(path):
            raise CorpusError(f"cannot read {path}: no such file or folder")
    files = (read_path(path, options, summary, live) for path in paths)
    batches = chain(chain.from_iterable(files), read_items(items, options, summary))
    return (batch for batch in batches if batch.documents)


def _paths_or_items(source: Source) -> tuple[list[Path], Iterator[object]]:
    if isinstance(source, str | os.PathLike):
        return [_path(source)], iter(())
    if isinstance(source, Mapping | bytes) or not isinstance(source, Iterable):
        raise CorpusError(f"a corpus is a path or a list of documents, not {type(source).__name__}")
    if hasattr(source, "to_dict") and hasattr(source, "columns"):
        source = source.to_dict("records")  # a data frame would iterate over its column names
    items = iter(cast(Iterable[Any], source))
    for first in items:
        if _is_path(first):
            return [_path(path) for path in chain([first], items)], iter(())
        return [], chain([first], items)
    return [], items


def _path(location: Location) -> Path:
    if not os.fspath(location):
        raise CorpusError("the corpus's path is empty")
    return Path(location)


def _is_path(item: object) -> bool:
    """Among strings, a path is one that exists, or is named like a corpus. The rest are texts."""
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    named = is_named_like_corpus(item) and len(item.split()) == 1
    return item == "-" or named or os.path.lexists(item)


def read_corpus(
    source: Source, options: ReadOptions | None = None, summary: Summary | None = None
) -> Iterator[Document]:
    """Stream every readable row, labelled or not. The others are counted in `summary`."""
    tally = summary or Summary()
    for batch in read_batches(source, options, tally):
        documents = batch.documents
        if batch.problems:
            for row, problem in sorted(batch.problems.items()):
                tally.skip(problem, batch.place(row))
            documents = [each for row, each in enumerate(documents) if row not in batch.problems]
        tally.documents += len(documents)
        yield from documents
    if tally.skipped and not tally.documents:
        raise CorpusError(f"no document could be read. {'. '.join(tally.skips())}")
    _warn_unless_watched(tally, summary)


def read_labelled(
    source: Source, options: ReadOptions | None = None, summary: Summary | None = None
) -> list[Document]:
    """The rows that have a text and a label, with one spelling for each label."""
    options, tally = options or ReadOptions(), summary or Summary()
    documents: list[Document] = []
    unreadable = 0
    unparted: dict[str, str] = {}
    columns: dict[str, dict[str, None]] = {}
    for batch in track(read_batches(source, options, tally, live=False), "Reading"):
        documents += _usable(batch, tally)
        unparted |= dict.fromkeys(batch.unparted, batch.name)
        if batch.numbers:  # rows of a file, and not a folder's odd files
            unreadable += len(batch.problems)
            columns.setdefault(batch.name, {}).update(dict.fromkeys(batch.columns))
    for name, found in columns.items():
        _require_labels(name, list(found), options)
    if not documents or unreadable > _MOST_UNREADABLE * (unreadable + len(documents)):
        fault = "too much of the corpus is unreadable" if documents else _nothing_in(source)
        raise CorpusError(". ".join([fault, *tally.skips()]))
    spelling = spellings(topic for d in documents for topic in d.labels or (d.label,))
    check_labels(documents, [t for t in dict.fromkeys(spelling.values()) if t], unparted)
    tally.documents += len(documents)
    _warn_unless_watched(tally, summary)
    return _with_one_spelling(documents, spelling, tally)


def _require_labels(name: str, columns: list[str], options: ReadOptions) -> None:
    if columns and "label" not in find_columns(columns, options):
        raise CorpusError(
            f"{name} has no label column (found: {listed(columns)}); name one with "
            "--label-field or, if there is no header, name them all, as in --columns label,text"
        )


def _usable(batch: Rows, summary: Summary) -> Iterator[Document]:
    labels = spellings(document.label for document in batch.documents)
    for row, document in enumerate(batch.documents):
        if row in batch.problems:
            summary.skip(batch.problems[row], batch.place(row))
        elif not (document.text.strip() or document.title.strip() or document.html.strip()):
            summary.skip("no text", batch.place(row))
        elif not (labels[document.label] or any(spellings(document.labels).values())):
            summary.skip("no label", batch.place(row))
        else:
            yield document


def _nothing_in(source: Source) -> str:
    only = source[0] if isinstance(source, list) and len(source) == 1 else source
    name = name_of(Path(str(only))) if _is_path(only) else "the corpus"
    return f"found no document with both a text and a label in {name}"


def _with_one_spelling(
    documents: list[Document], spelling: dict[str, str], summary: Summary
) -> list[Document]:
    changed = [f"{old!r} as {new!r}" for old, new in spelling.items() if new not in (old, "")]
    if changed:
        summary.note(f"Read the labels {', '.join(changed[:8])}{', …' * (len(changed) > 8)}")
    return [
        d.with_topics(without_ancestors(tuple(filter(None, map(spelling.get, d.topics)))))
        if d.labels or spelling[d.label] != d.label
        else d
        for d in documents
    ]


def _warn_unless_watched(tally: Summary, given: Summary | None) -> None:
    if given is None and tally.skipped:
        warnings.warn(". ".join(tally.skips()), stacklevel=3)
