"""`tagtide learn`, `correct`, `review`, `unlabel`, `forget` and `undo`."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tagtide.cli.corpus_options import CORPUS_HELP, print_summary, reads_corpus
from tagtide.cli.options import JsonOption, YesOption, storing_on_project
from tagtide.cli.terminal import (
    confirm,
    one_line,
    print_json,
    print_table,
    printable,
    progress_bars,
    say,
)
from tagtide.errors import ConfigError

if TYPE_CHECKING:
    from tagtide.corpus import ReadOptions
    from tagtide.operations.forgetting import Forgotten
    from tagtide.operations.project import Project

commands = typer.Typer()

_KEY_HELP = "A key from `tagtide labels`, or a tag's source."


@commands.command()
@storing_on_project
@reads_corpus
def learn(
    corpus: Annotated[list[Path], typer.Argument(metavar="CORPUS...", help=CORPUS_HELP)],
    *,
    reading: "ReadOptions",
    project: "Project",
) -> None:
    """Store labelled documents for the daemon to learn from."""
    from tagtide.chain.topics import NONE
    from tagtide.corpus import Summary, read_labelled
    from tagtide.corpus.summary import counted
    from tagtide.monitoring.overview import learning_overview
    from tagtide.operations import labelling

    summary, names = Summary(), " ".join(each.name for each in corpus)
    with progress_bars():
        documents = read_labelled(corpus, reading, summary)
        stored = labelling.learn(project, documents, one_line(names, 200))
    print_summary(summary)
    now = learning_overview(project.streams[0])
    print(
        f"Stored {counted(stored.new, 'new label')} ({stored.replaced:,} replaced, "
        f"{stored.unchanged:,} known already). The project {one_line(project.name)} now has "
        f"{now.human_labels:,}, in {counted(len(now.topics.keys() - {NONE}), 'topic')}."
    )
    if stored.replaced:
        say("If that was the wrong file, `tagtide undo` brings the earlier labels back.")
    if len(now.topics) < 2:
        say("A model needs a second topic, some (none) labels, or a stream to tell this one from.")


@commands.command()
@storing_on_project
def correct(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="The input entry's ID.")],
    topics: Annotated[list[str], typer.Argument(metavar="TOPIC...", help="Its topics, or (none).")],
    *,
    project: "Project",
) -> None:
    """Give one document of the stream its right label."""
    from tagtide.chain.topics import NONE
    from tagtide.operations import labelling

    given = labelling.correct(project, source, topics)
    print(printable(f"{source} is now {', '.join(given.topics)}."))
    for topic in set(given.new_topics) - {NONE}:
        say(f"{one_line(topic)} is a new topic. If it was a slip, correct it again.")


@commands.command()
@storing_on_project
def review(
    count: Annotated[
        int, typer.Option("--count", "-n", min=1, metavar="N", help="Documents to offer.")
    ] = 50,
    audit: Annotated[
        bool, typer.Option("--audit", help="Only documents drawn at random, to measure accuracy.")
    ] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Ask nothing: print them, to label and `learn`.")
    ] = False,
    *,
    project: "Project",
) -> None:
    """Label the documents that would help most, and audits."""
    from tagtide.cli.reviewing import Review, as_records
    from tagtide.corpus.summary import counted
    from tagtide.operations import labelling
    from tagtide.operations.review import questions
    from tagtide.operations.topic_list import list_topics

    documents, model = questions(project, count, audit)
    if not documents:
        say("Nothing to review: the pool fills with the documents that the stream brings.")
    elif as_json:
        for record in as_records(model, documents):
            print_json(record)
    elif not sys.stdin.isatty():
        raise ConfigError(
            "review reads keys from a terminal; without one, print the documents with --json, "
            "add a `label` to each, and give them to `tagtide learn`"
        )
    else:
        session = Review(model, [topic.name for topic in list_topics(project)], documents)
        done = session.run(lambda each, topics: labelling.label(project, each, topics).topics)
        labelling.measure_live(project)
        print(f"Stored {counted(done, 'label')}. `tagtide retrain` learns from them now.")


@commands.command()
@storing_on_project
def unlabel(
    keys: Annotated[list[str], typer.Argument(metavar="KEY...", help=_KEY_HELP)],
    yes: YesOption = False,
    *,
    project: "Project",
) -> None:
    """Take labels back."""
    from tagtide.corpus.summary import counted
    from tagtide.operations import labelling

    confirm(f"Take back {counted(len(keys), 'label')}?", yes)
    taken = labelling.unlabel(project, keys)
    print(f"Took back {counted(taken, 'label')}. `tagtide undo` would restore that.")


@commands.command()
@storing_on_project
@reads_corpus
def forget(
    keys: Annotated[list[str] | None, typer.Argument(metavar="[KEY]...", help=_KEY_HELP)] = None,
    inputs: Annotated[
        list[Path] | None,
        typer.Option("--input", "-i", metavar="CORPUS", help="The documents themselves."),
    ] = None,
    yes: YesOption = False,
    as_json: JsonOption = False,
    *,
    reading: "ReadOptions",
    project: "Project",
) -> None:
    """Erase documents from all that tagtide stores."""
    from tagtide.corpus import read_corpus
    from tagtide.corpus.summary import counted
    from tagtide.operations import forgetting

    documents = list(read_corpus(inputs, reading)) if inputs else []
    if not (total := len(keys or ()) + len(documents)):
        raise ConfigError("there is nothing to forget; give a KEY, or --input CORPUS")
    confirm(f"Erase {counted(total, 'document')} for good, with any labels?", yes)
    done = forgetting.forget(project, keys or (), documents, lambda: say("Waiting for a round."))
    if as_json:
        print_json(done)
    else:
        print(f"Erased {counted(done.documents, 'document')} and {counted(done.labels, 'label')}.")
        print(printable("\n".join(_what_remains(done))))
    if done.not_found:
        say(
            f"Nothing stored matched {counted(done.not_found, 'document')}. Its title and text "
            "must be whole: `tagtide labels --search` finds its key, or give its tag's source."
        )


def _what_remains(done: "Forgotten") -> list[str]:
    lines = [
        f"Your own streams are not changed ({', '.join(done.streams)}): other programs read them.",
        "Nor are files that you exported, and the server's own files until it rewrites them.",
    ]
    if done.projects:
        lines.append(
            "Other projects tag the same input, and keep their own copies. Run this command again "
            f"with --project for each: {', '.join(done.projects)}."
        )
    if done.models:
        first = "`tagtide retrain`, then " * bool(done.live)
        lines.append(
            "Stored models that learned from it still hold its words. To remove them, run "
            f"{first}`tagtide models drop {' '.join(done.models)}`."
        )
    return lines


@commands.command()
@storing_on_project
def undo(
    listing: Annotated[bool, typer.Option("--list", help="Show what can be undone.")] = False,
    yes: YesOption = False,
    *,
    project: "Project",
) -> None:
    """Undo the last learn, unlabel or change of topics."""
    from tagtide.operations import history

    if listing:
        rows = [
            (f"{datetime.fromtimestamp(it.at):%Y-%m-%d %H:%M:%S}", it.what, f"{it.labels:,}")
            for it in history.changes(project)
        ]
        print_table(["when", "change", "labels"], rows)
        return
    change = history.last_change(project)
    confirm(f"Undo `{one_line(change.what)}`?", yes)
    with progress_bars():
        left = history.undo(project, change.id)
    print(f"Undid `{one_line(change.what)}`.")
    if left:
        say(f"Labels that stay, as people have changed them since: {left:,}")
