"""`tagtide topics`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tagtide.cli.corpus_options import reads_corpus
from tagtide.cli.options import (
    JsonOption,
    NeedlessYesOption,
    YesOption,
    on_project,
    storing_on_project,
)
from tagtide.cli.terminal import confirm, one_line, percent, print_json, print_table, printable, say

if TYPE_CHECKING:
    from tagtide.corpus import ReadOptions
    from tagtide.operations.project import Project
    from tagtide.operations.topic_list import TopicInfo

commands = typer.Typer()
topics = typer.Typer()
commands.add_typer(topics, name="topics")

_PATH_HELP = "A topic, or a path such as '财经 > 股票'."
_UNDO = "`tagtide undo` would undo that."


@topics.callback(invoke_without_command=True)
@on_project
def show(as_json: JsonOption = False, *, project: "Project") -> None:
    """List the topics; add, rename, merge or remove one."""
    from tagtide.operations.topic_list import list_topics

    listed = list_topics(project)
    if as_json:
        for topic in listed:
            print_json(topic)
    elif listed:
        _print_topics(listed)
    else:
        say("No topics yet: see `tagtide topics import` and `tagtide learn`.")


def _print_topics(listed: list["TopicInfo"]) -> None:
    from tagtide.operations.topic_list import confused_pairs

    def row(it: "TopicInfo") -> tuple[str, ...]:
        quality = percent(it.precision, 0), percent(it.recall, 0)
        keywords = one_line("; ".join(it.keywords), 40)
        return it.name, f"{it.labels:,}", "yes" if it.published else "not yet", *quality, keywords

    header = "topic", "labels", "published", "precision", "recall", "keywords"
    print_table(header, map(row, listed))
    if any(topic.held_out for topic in listed):
        say("Precision and recall are on held-out labels, not on the stream.")
    for topic in listed:
        if topic.suggested_keywords:
            print(
                one_line(
                    f"Suggested keywords for {topic.name}: {'; '.join(topic.suggested_keywords)}"
                )
            )
    if scarce := [topic.name for topic in listed if topic.found_little]:
        print(one_line(f"Little was found of {', '.join(scarce)}: add keywords, or labels."))
    if pairs := confused_pairs(listed):
        named = "; ".join(f"{one} and {other} ({times:,})" for one, other, times in pairs)
        print(one_line(f"Most confused: {named}"))


@topics.command("import")
@storing_on_project
@reads_corpus
def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="name, keywords and description.")],
    *,
    reading: "ReadOptions",
    project: "Project",
) -> None:
    """Add a table of topics, or update those that exist."""
    from tagtide.corpus import read_topics
    from tagtide.corpus.summary import counted
    from tagtide.operations.topics import declare

    rows = read_topics(file, reading)
    new = declare(project, rows, f"import {file.name}")
    print(f"Imported {counted(len(rows), 'topic')} ({new:,} new).")
    if bare := sum(not row.keywords for row in rows):
        say(
            f"No keywords for {counted(bare, 'topic')}. With no labels, about five each help a lot."
        )


@topics.command()
@on_project
def suggest(
    count: Annotated[int, typer.Option(metavar="N", min=1, help="How many groups.")] = 10,
    as_json: JsonOption = False,
    *,
    project: "Project",
) -> None:
    """List what the stream holds beyond the topics."""
    import shlex

    from tagtide.operations.review import readable
    from tagtide.operations.suggestions import suggest_topics

    groups = suggest_topics(project, count)
    for number, group in enumerate(groups, 1):
        shown = [one_line(" ".join(readable(each)), 100) for each in group.examples]
        if as_json:
            about = {"size": group.size, "share": group.share, "terms": group.terms}
            print_json(about | {"nearest": group.nearest, "examples": shown})
            continue
        now = f", mostly tagged {group.nearest}" * bool(group.nearest)
        about_size = f"{group.size:,} documents ({group.share:.1%} of the pool{now})"
        print(one_line(f"{number}. {'; '.join(group.terms)}: {about_size}"))
        print(*(f"     {example}" for example in shown[:3]), sep="\n")
    if groups:
        keywords = one_line(shlex.quote(";".join(groups[0].terms[:5])))
        say(f"To make the first a topic: tagtide topics add NAME --keywords {keywords}")
    else:
        say("No group in the pool stands apart from the topics.")


@topics.command()
@storing_on_project
def add(
    name: Annotated[str, typer.Argument(metavar="NAME", help=_PATH_HELP)],
    keywords: Annotated[str, typer.Option(metavar="A;B", help="Words that point to it.")] = "",
    description: Annotated[str, typer.Option(metavar="TEXT", help="What belongs in it.")] = "",
    *,
    project: "Project",
) -> None:
    """Declare a topic, or set its keywords."""
    from tagtide.corpus import TopicRow
    from tagtide.operations.topics import declare

    words = tuple(filter(None, map(str.strip, keywords.replace("；", ";").split(";"))))
    new = declare(project, [TopicRow(name, words, description)], f"add {name}")
    print(printable(f"{'Added' if new else 'Declared'} {name}."))


@topics.command()
@storing_on_project
def rename(
    old: Annotated[str, typer.Argument(metavar="OLD", help=_PATH_HELP)],
    new: Annotated[str, typer.Argument(metavar="NEW", help="With another parent, it moves.")],
    yes: NeedlessYesOption = False,
    *,
    project: "Project",
) -> None:
    """Rename or move a topic, with its children."""
    from tagtide.operations.topics import rename

    print(printable(f"{old} is now {rename(project, old, new)}."))


@topics.command()
@storing_on_project
def merge(
    source: Annotated[str, typer.Argument(metavar="FROM", help=_PATH_HELP)],
    into: Annotated[str, typer.Argument(metavar="INTO", help="Another topic, or (none).")],
    yes: NeedlessYesOption = False,
    *,
    project: "Project",
) -> None:
    """Give one topic's labels and children to another."""
    from tagtide.operations.topics import merge

    print(printable(f"Merged {source} into {merge(project, source, into)}. {_UNDO}"))


@topics.command()
@storing_on_project
def remove(
    name: Annotated[str, typer.Argument(metavar="NAME", help=_PATH_HELP)],
    yes: YesOption = False,
    *,
    project: "Project",
) -> None:
    """Remove a topic and its children. Their labels stop at its parent, if it has one."""
    from tagtide.corpus.summary import counted
    from tagtide.operations.topics import labels_under, remove

    if count := labels_under(project, name):
        confirm(f"Remove {one_line(name)} from {counted(count, 'label')}?", yes)
    remove(project, name)
    print(printable(f"Removed {name}. {_UNDO}"))
