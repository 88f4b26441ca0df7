"""Text as JSON, as a table or as lines, by what its start looks like."""

from collections.abc import Iterator
from itertools import chain

from tagtide.corpus.formats import delimited, json_files, lines
from tagtide.corpus.formats.records import read_records
from tagtide.corpus.formats.tables import find_header, no_header, read_table
from tagtide.corpus.rows import File, Rows
from tagtide.corpus.streams import whole_lines


def _read_json(chunks: Iterator[str], file: File) -> Iterator[Rows]:
    """Objects, or the rows of a table as arrays."""
    groups = filter(None, json_files.json_values(chunks, file))
    top = next(groups, [])
    if not top or not all(isinstance(row, list) for row in top):
        return read_records(chain([top], groups), file, "record")
    if not (header := find_header(top, file.options)):
        raise no_header(top, file)
    rows = ([r if isinstance(r, list) else [r] for r in group] for group in chain([top], groups))
    return read_table(rows, header, file)


def read_text(chunks: Iterator[str], form: str | None, file: File) -> Iterator[Rows]:
    if form == "json":
        return _read_json(chunks, file)
    blocks = whole_lines(chunks, file.name)
    if form == "jsonl":
        return read_records(json_files.json_lines(blocks), file, "line")
    first = ""
    while not first.strip():
        if (block := next(blocks, None)) is None:
            return iter(())
        first += block
    blocks = chain([first], blocks)
    if form in ("fasttext", "lines"):
        return lines.read_lines(blocks, form == "fasttext", file)
    options = file.options
    samples = delimited.samples(first, options.delimiter)
    is_table, is_fasttext = bool(form or options.delimiter), lines.LABEL_MARK in first
    layouts = [
        (header, mark)
        for mark, rows in samples.items()
        if (header := find_header(rows, options))
        # Chinese punctuation is a delimiter only where the header leaves no doubt.
        and (mark.isascii() or header.fit > 1 or options.delimiter)
        and (header.fit or options.columns or ((is_table or mark == "\t") and not is_fasttext))
    ]
    if layouts:
        header, mark = max(layouts, key=lambda each: (each[0].fit, len(each[0].columns)))
        return read_table(delimited.row_groups(blocks, mark, file), header, file, mark)
    # Where every line has columns, it would be a mistake to read it as one text.
    tabbed = all("\t" in line for line in map(str.strip, first.split("\n", 100)[:100]) if line)
    if not is_fasttext and (is_table or options.fields or tabbed):
        plain = [rows for mark, rows in samples.items() if mark.isascii() or options.delimiter]
        raise no_header(max(plain, key=delimited.agreement), file)
    return lines.read_lines(blocks, is_fasttext, file)
