"""`tagtide train`."""

import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tagtide.cli.commands.tag import PrecisionOption
from tagtide.cli.corpus_options import CorpusArgument, check_output, print_summary, reads_corpus
from tagtide.cli.options import ConfigOption
from tagtide.cli.terminal import one_line, print_json, printable, progress_bars, say
from tagtide.errors import ConfigError

if TYPE_CHECKING:
    from tagtide.chain.document import Document
    from tagtide.corpus import ReadOptions

commands = typer.Typer()

_LABELS_SHOWN = 20


@commands.command()
@reads_corpus
def train(
    corpus: CorpusArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    chain: Annotated[
        str | None,
        typer.Option(metavar="NAME_OR_TOML", help="The chain to train. [default: default]"),
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="STAGE.OPTION=VALUE", help="Change one option of the chain."),
    ] = None,
    unlabeled: Annotated[
        list[Path] | None,
        typer.Option(metavar="CORPUS", help="A sample of the stream, to learn from too."),
    ] = None,
    precision: PrecisionOption = None,
    force: Annotated[
        bool, typer.Option("--force", help="Use the chain's own recipe, even if it does worse.")
    ] = False,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**31 - 1, help="One seed gives one model.")
    ] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    config: ConfigOption = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Train a model on labelled news, and write it to one file."""
    import tagtide
    from tagtide.chain.spec import load_chain, parse_overrides
    from tagtide.corpus import Summary, read_labelled
    from tagtide.runtime.settings import load_settings

    started = time.monotonic()
    name = load_settings(config, chain=chain).chain or "default"
    built = load_chain(name, parse_overrides(overrides or ()))
    check_output(output, *corpus, *(unlabeled or ()))
    _check_model_name(output)

    summary = Summary()
    with progress_bars():
        documents = read_labelled(corpus, reading, summary)
    print_summary(summary)
    counts = Counter(topic for document in documents for topic in document.topics)
    say(_describe_labels(counts))
    pool = _read_unlabeled(unlabeled, reading) if unlabeled else None
    with progress_bars():
        model = tagtide.train(
            documents, chain=built, unlabeled=pool, seed=seed, precision=precision, force=force
        )
    model.save(output)
    for note in model.notes:
        say(note)

    seconds = round(time.monotonic() - started, 1)
    if as_json:
        about = {"model": str(output), "version": model.version, "chain": built.name}
        read = {"documents": len(documents), "labels": counts, "skipped": summary.skipped}
        print_json({**about, **read, "notes": summary.notes + model.notes, "seconds": seconds})
    else:
        about_model = f"chain {built.name}, version {model.version}"
        print(printable(f"Wrote {output} ({about_model}) in {seconds} s"))


def _check_model_name(output: Path) -> None:
    from tagtide.chain.model_file import is_model_file
    from tagtide.corpus.streams import is_named_like_corpus

    if output == Path("-"):
        raise ConfigError("a model is not text for standard output; give -o a file name")
    # As in `train -o *.csv`, where the shell makes the first corpus the output.
    is_data = is_named_like_corpus(output.name) or output.suffix == ".toml"
    if is_data and output.is_file() and output.stat().st_size and not is_model_file(output):
        raise ConfigError(f"{output} is not a model, and would be lost; give -o another name")


def _describe_labels(counts: Counter[str]) -> str:
    shown = [f"{one_line(label, 30)} {count:,}" for label, count in counts.most_common()]
    if len(shown) > _LABELS_SHOWN:
        shown[_LABELS_SHOWN - 5 : -5] = ["…"]  # the rarest matter too: they are often typos
    return f"Labels ({len(counts):,}): {', '.join(shown)}"


def _read_unlabeled(paths: list[Path], reading: "ReadOptions") -> list["Document"]:
    from dataclasses import replace

    from tagtide.corpus import Summary, read_unlabelled

    summary = Summary()
    fields = {field: column for field, column in reading.fields.items() if field != "label"}
    documents = read_unlabelled(paths, replace(reading, fields=fields), summary)
    for line in summary.lines():
        say(f"Unlabeled: {line[0].lower()}{line[1:]}")
    return documents
