"""`tagtide train`."""

import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tagtide.cli.commands.tag import PrecisionOption
from tagtide.cli.corpus_options import CORPUS_HELP, check_output, print_summary, reads_corpus
from tagtide.cli.options import ConfigOption, TeacherOption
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
    corpus: Annotated[
        list[Path] | None, typer.Argument(metavar="[CORPUS]...", help=CORPUS_HELP)
    ] = None,
    *,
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
    topics: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A topic list, with or without labels.")
    ] = None,
    teacher: TeacherOption = None,
    precision: PrecisionOption = None,
    force: Annotated[
        bool, typer.Option("--force", help="Use the chain's own recipe, even if it does worse.")
    ] = False,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**31 - 1, help="One seed gives one model.")
    ] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    config: ConfigOption = None,
    reading: "ReadOptions",
) -> None:
    """Train a model on labelled news or a topic list, and write it to one file."""
    import tagtide
    from tagtide.chain.options import describe_stage
    from tagtide.chain.spec import load_chain, parse_overrides
    from tagtide.corpus import ReadOptions, Summary, read_labelled, read_topics
    from tagtide.learning.consulting import load_teacher
    from tagtide.runtime.settings import load_settings

    started = time.monotonic()
    if not corpus and not topics:
        raise ConfigError(
            "there is nothing to learn from; give a labelled CORPUS, or --topics FILE"
        )
    settings, changes = (
        load_settings(config, chain=chain, teacher=teacher),
        parse_overrides(overrides or ()),
    )
    if settings.teacher and (topics or unlabeled or teacher):
        changes = {"teacher": describe_stage(load_teacher(settings.teacher)), **changes}
    built = load_chain(settings.chain or "default", changes)
    check_output(output, *(corpus or ()), *(unlabeled or ()), *filter(None, [topics]))
    _check_model_name(output)

    # The other flags describe the corpus.
    listed = topics and read_topics(topics, ReadOptions(path_separator=reading.path_separator))
    summary = Summary()
    with progress_bars():
        documents = read_labelled(corpus, reading, summary) if corpus else []
    counts = Counter(topic for document in documents for topic in document.topics)
    if corpus:
        print_summary(summary)
        say(_describe_labels(counts))
    pool = _read_unlabeled(unlabeled, reading) if unlabeled else None
    with progress_bars():
        model = tagtide.train(
            documents or None,
            chain=built,
            unlabeled=pool,
            seed=seed,
            precision=precision,
            force=force,
            topics=listed,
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
