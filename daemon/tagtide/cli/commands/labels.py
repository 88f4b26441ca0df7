"""`tagtide learn`, `correct`, `review` and `export`: human labels."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tagtide.cli.corpus_options import CORPUS_HELP, print_summary, reads_corpus
from tagtide.cli.options import ConfigOption, RedisOption, StreamOption, connected
from tagtide.cli.terminal import one_line, print_json, printable, progress_bars, say
from tagtide.errors import ConfigError

if TYPE_CHECKING:
    from tagtide.corpus import ReadOptions

commands = typer.Typer()

EvictionOption = Annotated[
    bool | None, typer.Option("--allow-eviction", help="Accept a server that can evict labels.")
]


def mention_dead_feedback(count: int) -> None:
    if count:
        say(f"Feedback entries that could not be used: {count:,}. `tagtide dead` says why.")


@commands.command()
@reads_corpus
def learn(
    corpus: Annotated[list[str], typer.Argument(metavar="CORPUS...", help=CORPUS_HELP)],
    allow_eviction: EvictionOption = None,
    redis: RedisOption = None,
    stream: StreamOption = None,
    config: ConfigOption = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Store human-labelled documents for the daemon to learn from."""
    from tagtide.corpus import Summary, read_labelled
    from tagtide.corpus.summary import counted
    from tagtide.operations.on_demand import prepare_to_store
    from tagtide.store.labels import store_labels
    from tagtide.store.standing import topic_sizes

    flags = {"redis": redis, "stream": stream, "allow_eviction": allow_eviction}
    with connected(config, **flags) as (settings, server):
        mention_dead_feedback(prepare_to_store(server, settings))
        summary = Summary()
        with progress_bars():
            stored = store_labels(server, read_labelled(corpus, reading, summary))
        sizes = topic_sizes(server)
    print_summary(summary)
    print(
        f"Stored {counted(stored.new, 'new label')} ({stored.replaced:,} replaced, "
        f"{stored.unchanged:,} known already). The stream {one_line(settings.stream)} now has "
        f"{sum(sizes.values()):,}, in {counted(len(sizes), 'topic')}."
    )
    if len(sizes) < 2:
        say("A model needs examples of at least two topics.")


@commands.command()
def correct(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="The input entry's ID.")],
    label: Annotated[str, typer.Argument(metavar="LABEL", help="Its right label.")],
    allow_eviction: EvictionOption = None,
    redis: RedisOption = None,
    stream: StreamOption = None,
    config: ConfigOption = None,
) -> None:
    """Give one document of the stream its right label."""
    from tagtide.corpus.labels import label_key
    from tagtide.operations.on_demand import prepare_to_store
    from tagtide.store.feedback import correction, layout_in_use
    from tagtide.store.labels import store_labels
    from tagtide.store.standing import topic_sizes

    flags = {"redis": redis, "stream": stream, "allow_eviction": allow_eviction}
    with connected(config, **flags) as (settings, server):
        mention_dead_feedback(prepare_to_store(server, settings))
        document = correction(server, layout_in_use(server, settings.layout), source, label)
        known = {label_key(topic): topic for topic in topic_sizes(server)}
        store_labels(server, [document], correcting=True)
    print(printable(f"{source} is now {known.get(label_key(label), document.label)}."))
    if known and label_key(label) not in known:
        others = one_line(", ".join(known.values()), 200)
        say(f"That is a new topic, beside {others}. If it was a slip, correct it again.")


@commands.command()
def review(
    count: Annotated[
        int, typer.Option("--count", "-n", min=1, metavar="N", help="Documents to offer.")
    ] = 50,
    as_json: Annotated[
        bool, typer.Option("--json", help="Ask nothing: print them, to label and `learn`.")
    ] = False,
    allow_eviction: EvictionOption = None,
    redis: RedisOption = None,
    stream: StreamOption = None,
    config: ConfigOption = None,
) -> None:
    """Label the documents that would help most, one key each."""
    from tagtide.cli.reviewing import Review
    from tagtide.corpus.summary import counted
    from tagtide.operations.on_demand import catch_up, prepare_to_store, worth_labelling
    from tagtide.store.labels import store_labels
    from tagtide.store.standing import topic_sizes
    from tagtide.store.versions import find_version
    from tagtide.worker.serving import load_version

    flags = {"redis": redis, "stream": stream, "allow_eviction": allow_eviction}
    with connected(config, **flags) as (settings, server):
        mention_dead_feedback((catch_up if as_json else prepare_to_store)(server, settings))
        model = load_version(server, find_version(server))
        documents = worth_labelling(server, model, count)
        if not documents:
            say("Nothing to review: the pool fills with documents as `tagtide run` tags them.")
        elif as_json:
            for document, tag in zip(documents, model.tag(documents), strict=True):
                parts = {name: getattr(document, name) for name in ("id", "title", "text", "html")}
                given = {name: value for name, value in parts.items() if value}
                # Not under `label`, or `learn` would take the model's word for a human's.
                print_json({**given, "model_guess": tag.label, "model_score": round(tag.score, 4)})
        elif not sys.stdin.isatty():
            raise ConfigError(
                "review reads keys from a terminal; without one, print the documents with --json, "
                "add a `label` to each, and give them to `tagtide learn`"
            )
        else:
            session = Review(model, list(topic_sizes(server)), documents)
            done = session.run(lambda labelled: store_labels(server, [labelled], correcting=True))
            print(f"Stored {counted(done, 'label')}. `tagtide retrain` learns from them now.")


@commands.command()
def export(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help=".jsonl, .csv, .tsv or .xlsx; - for the screen.")
    ],
    redis: RedisOption = None,
    stream: StreamOption = None,
    config: ConfigOption = None,
) -> None:
    """Write every human label, as a corpus."""
    from tagtide.corpus.summary import counted
    from tagtide.corpus.writing import write_corpus
    from tagtide.operations.on_demand import catch_up
    from tagtide.store.labels import HumanLabels

    with connected(config, redis=redis, stream=stream) as (settings, server):
        mention_dead_feedback(catch_up(server, settings))
        documents = HumanLabels.read(server).current()
    if not documents and file.is_file() and file.stat().st_size:
        raise ConfigError(
            f"the stream {settings.stream} on {server.address} has no human labels, so {file} "
            "was left as it is; check --redis and --stream"
        )
    say(f"Wrote {counted(write_corpus(file, documents), 'labelled document')} to {file}")
