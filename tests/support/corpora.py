"""Corpus files written as other programs write them, and read back for comparison."""

import csv
import io

import openpyxl

from tagtide.corpus import ReadOptions, Summary, read_labelled

HEADER = ("id", "label", "text")


def rows_of(documents):
    return [(d.id, d.label, d.text) for d in documents]


def table(rows, delimiter=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **dialect).writerows(rows)
    return text.getvalue()


def save(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
    return path


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def read(source, **options):
    """The labelled documents, and the summary of reading them."""
    summary = Summary()
    return read_labelled(source, ReadOptions(**options), summary), summary


def pairs(source, **options):
    return [(d.label, d.text) for d in read(source, **options)[0]]
