"""Files that come in a request's body, and go in an answer's."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from tagtide.corpus import ReadOptions, Summary
from tagtide.web.routing import Download, Phrase

Table = Literal["xlsx", "csv", "tsv", "jsonl"]


def read_options(
    title_field: Phrase, text_field: Phrase, label_field: Phrase = "", **others: str
) -> ReadOptions:
    fields = {"title": title_field, "text": text_field, "label": label_field}
    given = {name: value for name, value in others.items() if value}
    return ReadOptions(fields={name: v for name, v in fields.items() if v}, **given)  # type: ignore[arg-type]


def remarks(summary: Summary, file: Path) -> list[str]:
    return [remark.replace(f"{file.parent}/", "") for remark in summary.remarks()]


def download(name: str, write: Callable[[Path], object]) -> Download:
    with tempfile.TemporaryDirectory(prefix="tagtide-") as folder:
        write(path := Path(folder, name))
        return Download(name, path.read_bytes())
