"""Any corpus as documents."""

import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias, cast

from tagtide.chain.document import Document
from tagtide.corpus.fields import find_columns, listed
from tagtide.corpus.formats.records import in_groups, read_items
from tagtide.corpus.label_checks import settle_labels
from tagtide.corpus.labels import is_missing
from tagtide.corpus.options import ReadOptions
from tagtide.corpus.rows import File, Rows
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
#: For a corpus that is held in memory. Each document counts for some, however short it is.
MAX_CHARACTERS, _LEAST_CHARACTERS = 500_000_000, 100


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
    files = (
        read_path(path, File(name_of(path), options, summary, live and _is_pipe(path)))
        for path in paths
    )
    batches = chain(
        chain.from_iterable(files), read_items(items, File("the corpus", options, summary))
    )
    return (batch for batch in batches if batch.documents)


def _is_pipe(path: Path) -> bool:
    return not (sys.stdin.buffer.seekable() if str(path) == "-" else path.is_file())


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
        yield from _kept(batch, batch.problems, tally)
    if tally.skipped and not tally.documents:
        raise CorpusError(f"no document could be read. {'. '.join(tally.skips())}")
    _warn_unless_watched(tally, summary)


def read_unlabelled(
    source: Source, options: ReadOptions | None = None, summary: Summary | None = None
) -> list[Document]:
    """All that `read_corpus` gives, within the limit on a corpus that is held in memory."""
    return _held(in_groups(read_corpus(source, options, summary), 16), source)


def read_labelled(
    source: Source, options: ReadOptions | None = None, summary: Summary | None = None
) -> list[Document]:
    """The rows that have a text and a label, with one spelling for each topic."""
    options, tally = options or ReadOptions(), summary or Summary()
    unreadable: list[int] = []
    unparted: dict[str, str] = {}
    columns: dict[str, dict[str, None]] = {}

    def usable(batch: Rows) -> list[Document]:
        unparted.update(dict.fromkeys(batch.unparted, batch.name))
        if batch.numbers:  # rows of a file, and not a folder's odd files
            unreadable.extend(batch.problems)
            columns.setdefault(batch.name, {}).update(dict.fromkeys(batch.columns))
        return _kept(batch, _incomplete(batch.documents) | batch.problems, tally)

    batches = track(read_batches(source, options, tally, live=False), "Reading")
    documents = _held(map(usable, batches), source)
    for name, found in columns.items():
        _require_labels(name, list(found), options)
    if not documents or len(unreadable) > _MOST_UNREADABLE * (len(unreadable) + len(documents)):
        nothing = f"found no document with both a text and a label in {_name(source)}"
        fault = "too much of the corpus is unreadable" if documents else nothing
        raise CorpusError(". ".join([fault, *tally.skips()]))
    documents = settle_labels(documents, unparted, tally)
    _warn_unless_watched(tally, summary)
    return documents


def _kept(batch: Rows, faults: dict[int, str], summary: Summary) -> list[Document]:
    for row, fault in sorted(faults.items()):
        summary.skip(fault, batch.place(row))
    summary.documents += len(batch.documents) - len(faults)
    return (
        [d for r, d in enumerate(batch.documents) if r not in faults] if faults else batch.documents
    )


def _incomplete(documents: list[Document]) -> dict[int, str]:
    missing = set(filter(is_missing, {document.label for document in documents}))
    return {
        row: "no label" if d.text.strip() or d.title.strip() or d.html.strip() else "no text"
        for row, d in enumerate(documents)
        if (d.label in missing and all(map(is_missing, d.labels)))
        or not (d.text.strip() or d.title.strip() or d.html.strip())
    }


def _held(groups: Iterable[list[Document]], source: Source) -> list[Document]:
    documents: list[Document] = []
    size = 0
    try:
        for group in groups:
            documents += group
            size += sum([len(d.text) + len(d.title) + len(d.html) + len(d.id) for d in group])
            if size + _LEAST_CHARACTERS * len(documents) > MAX_CHARACTERS:
                raise CorpusError(
                    f"{_name(source)} is over the limit of {MAX_CHARACTERS // 10**6} million "
                    "characters for a corpus that is held in memory; use a part of it"
                )
    except MemoryError:
        documents.clear()
        raise CorpusError(
            f"{_name(source)} is over the limit of memory; use a part of it"
        ) from None
    return documents


def _require_labels(name: str, columns: list[str], options: ReadOptions) -> None:
    if columns and "label" not in find_columns(columns, options):
        raise CorpusError(
            f"{name} has no label column (found: {listed(columns)}); name one with "
            "--label-field or, if there is no header, name them all, as in --columns label,text"
            " (with --delimiter, if an unusual one parts them)"
        )


def _name(source: Source) -> str:
    only = source[0] if isinstance(source, list) and len(source) == 1 else source
    return name_of(Path(str(only))) if _is_path(only) else "the corpus"


def _warn_unless_watched(tally: Summary, given: Summary | None) -> None:
    if given is None and tally.skipped:
        warnings.warn(". ".join(tally.skips()), stacklevel=3)
