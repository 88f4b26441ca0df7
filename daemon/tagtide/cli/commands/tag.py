"""`tagtide tag`."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tagtide.cli.corpus_options import (
    CORPUS_HELP,
    MinScoreOption,
    ModelArgument,
    check_output,
    reads_corpus,
)
from tagtide.cli.options import ConfigOption
from tagtide.cli.terminal import say
from tagtide.errors import ConfigError, CorpusError

if TYPE_CHECKING:
    from tagtide.corpus import ReadOptions, Summary
    from tagtide.corpus.rows import Rows

commands = typer.Typer()

PrecisionOption = Annotated[
    float | None,
    typer.Option(metavar="P", help="Abstain so that this share of the tags is right."),
]

_PIPE = Path("-")


@commands.command()
@reads_corpus
def tag(
    model_file: ModelArgument,
    texts: Annotated[
        list[str] | None, typer.Argument(metavar="TEXT", help="Each is one document.")
    ] = None,
    inputs: Annotated[
        list[Path] | None, typer.Option("--input", "-i", metavar="CORPUS", help=CORPUS_HELP)
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write .csv, .tsv or .xlsx with your own columns kept, or .jsonl.",
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON object a line.")] = False,
    top: Annotated[
        int | None, typer.Option(metavar="K", help="Also give the K likeliest labels.")
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the terms that decided each label.")
    ] = False,
    min_score: MinScoreOption = None,
    precision: PrecisionOption = None,
    config: ConfigOption = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Tag texts, a corpus, or standard input."""
    import tagtide
    from tagtide.cli import tag_output
    from tagtide.corpus.summary import Summary, counted
    from tagtide.operations.tagging import RowTagger, at_precision
    from tagtide.runtime.settings import load_settings

    settings = load_settings(config, top=top, min_score=min_score, precision=precision)
    output = None if output == _PIPE else output
    texts, inputs = _sources(texts or [], inputs or [])
    if output:
        check_output(output, model_file, *inputs)
    summary = Summary()
    batches = _read(texts, inputs, reading, summary)
    model, remarks = at_precision(tagtide.load(model_file), settings.precision)
    for remark in remarks:
        say(remark)
    tagger = RowTagger(model, summary, settings.top, settings.min_score, explain)
    tagged = ((batch, tagger.tag(batch)) for batch in batches)
    if output:
        say(f"Wrote {counted(tag_output.write_file(output, tagged, tagger), 'row')} to {output}")
    else:
        (tag_output.print_json_lines if as_json else tag_output.print_lines)(tagged)
    _report(summary)


def _sources(texts: list[str], inputs: list[Path]) -> tuple[list[str], list[Path]]:
    piped = sys.stdin is not None and not sys.stdin.isatty()
    if texts == [str(_PIPE)] or (piped and not texts and not inputs):
        return [], [*inputs, _PIPE]
    if not texts and not inputs:
        raise ConfigError("there is nothing to tag; give a TEXT, or --input CORPUS")
    return texts, inputs


def _read(
    texts: list[str], inputs: list[Path], reading: "ReadOptions", summary: "Summary"
) -> Iterable["Rows"]:
    from itertools import chain, islice

    from tagtide.corpus import read_batches

    batches = chain(_arguments(texts), read_batches(inputs, reading, summary))
    # A bad file is refused before the model's slow load; a pipe's first line finds it loaded.
    return chain(list(islice(batches, 0 if _PIPE in inputs else 1)), batches)


def _arguments(texts: list[str]) -> Iterator["Rows"]:
    import os.path

    from tagtide.chain.document import Document
    from tagtide.corpus.decoding import is_undecoded
    from tagtide.corpus.rows import Rows

    for number, text in enumerate(texts, 1):
        if is_undecoded(text):
            raise ConfigError(
                f"TEXT number {number} is not valid {sys.getfilesystemencoding()}; "
                "set the terminal's encoding, or use --input with --encoding"
            )
        if (Path(text).suffix or "/" in text.lstrip("/")) and os.path.lexists(text):
            raise ConfigError(f"{text} is a file; to tag what is in it, use --input {text}")
    if texts:
        documents = [Document(text) for text in texts]
        yield Rows(documents, ["text"], name="the command line")


def _report(summary: "Summary") -> None:
    """Every row has had its answer by now; a script must still learn that some were unreadable."""
    skips = summary.skips()
    for remark in summary.remarks()[len(skips) :]:
        say(remark)
    if not summary.documents:
        say("Found no documents to tag")
    if skips:
        tagged = summary.documents - summary.skipped.total()
        raise CorpusError(". ".join([f"tagged {tagged:,} of {summary.documents:,}", *skips]))
