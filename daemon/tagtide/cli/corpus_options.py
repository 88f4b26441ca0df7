"""The flags that every command which reads a corpus takes, and its account of what was read."""

import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from tagtide.cli.terminal import say
from tagtide.errors import ConfigError

if TYPE_CHECKING:
    from tagtide.corpus import ReadOptions, Summary

CORPUS_HELP = (
    "JSON Lines, JSON, CSV, TSV, a workbook, Parquet, fastText lines, or a folder with a "
    "sub-folder for each topic; plain, .gz, .xz or .zip; - for standard input."
)

CorpusArgument = Annotated[list[Path], typer.Argument(metavar="CORPUS", help=CORPUS_HELP)]
ModelArgument = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file.")]
MinScoreOption = Annotated[
    float | None, typer.Option(metavar="P", help="Abstain below this probability, from 0 to 1.")
]

_FLAGS = {
    "text-field": ("NAME", "The column that holds the text, or a path such as data.text."),
    "title-field": ("NAME", "The column that holds the title."),
    "html-field": ("NAME", "The column that holds a web page."),
    "label-field": ("NAME", "The column that holds the label."),
    "id-field": ("NAME", "The column that holds the id."),
    "columns": ("NAMES", "The columns of a file with no header, such as label,text."),
    "delimiter": ("TEXT", "What parts the columns, such as _!_.  [default: detected]"),
    "label-separator": ("TEXT", "What parts several topics in one cell, such as |."),
    "path-separator": ("TEXT", "What parts a topic from its child, such as /.  [default: ' > ']"),
    "encoding": ("NAME", "The file's encoding, such as gb18030.  [default: detected]"),
    "format": (
        "NAME",
        "jsonl, json, csv, tsv, xlsx, parquet, fasttext, lines or html.  [default: detected]",
    ),
    "sheet": ("NAME", "The sheet of a workbook that has several."),
}


def reads_corpus(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` the corpus flags, gathered into its parameter `reading`."""

    @functools.wraps(command)
    def with_flags(**arguments: Any) -> None:
        flags = {flag: arguments.pop(_parameter(flag).name) for flag in _FLAGS}
        command(**arguments, reading=_read_options(flags))

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]
    for kind, described, *_ in (get_args(p.annotation) for p in own if get_args(p.annotation)):
        if kind in (Path, Path | None, list[Path], list[Path] | None):
            described.parser = _named_path
    parameters = [*own, *map(_parameter, _FLAGS)]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_flags


def _named_path(name: str) -> Path:
    # As from a shell's unset variable. `Path` would make the current folder of it.
    if not name:
        raise typer.BadParameter("the path is empty")
    return Path(name)


def _parameter(flag: str) -> inspect.Parameter:
    metavar, help_text = _FLAGS[flag]
    option = typer.Option(f"--{flag}", metavar=metavar, help=help_text)
    return inspect.Parameter(
        f"corpus_{flag.replace('-', '_')}",
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[str | None, option],
    )


def _read_options(flags: dict[str, str | None]) -> "ReadOptions":
    from tagtide.corpus import ReadOptions

    fields = {
        flag.removesuffix("-field"): column
        for flag, column in flags.items()
        if flag.endswith("-field") and column
    }
    columns = flags["columns"].replace("，", ",").split(",") if flags["columns"] else []
    plain = ("format", "encoding", "sheet", "delimiter", "label-separator", "path-separator")
    others: dict[str, Any] = {flag.replace("-", "_"): flags[flag] for flag in plain}
    return ReadOptions(fields=fields, columns=tuple(columns), **others)


def print_summary(summary: "Summary") -> None:
    """Say what was read, what was skipped and why."""
    for line in summary.lines():
        say(line)


def check_output(output: Path, *inputs: str | Path) -> None:
    """Refuse, before the long work, an output that cannot be written or would destroy an input."""
    from tagtide.corpus.writing import check_writable

    check_writable(output)
    if output.is_file() and any(_is_same_file(output, Path(each)) for each in inputs):
        raise ConfigError(f"{output} is also an input, and would be lost; choose another name")


def _is_same_file(output: Path, source: Path) -> bool:
    try:
        # A shell may have put the file on standard input.
        given = os.fstat(0) if source == Path("-") else source.stat()
        return os.path.samestat(output.stat(), given)
    except OSError:
        return False
