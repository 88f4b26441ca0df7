"""`tagtide demo`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from tagtide.cli.terminal import print_table

if TYPE_CHECKING:
    from tagtide.operations.demo import Demo, Graded, Sample

commands = typer.Typer()

_SHOWN = 6
_NEXT = """
The sample's topics are clear-cut, so expect lower figures from real news. To try yours:
  tagtide topics import topics.csv   # a name and about five keywords in each row
  tagtide run                        # tags the stream, and retrains as it goes
  tagtide send news.jsonl            # in another terminal; `tagtide tail` follows the tags
  tagtide review                     # labels make it better, and measure it"""


@commands.command()
def demo(
    serve: Annotated[bool, typer.Option("--serve", help="Then open the console on it.")] = False,
) -> None:
    """See the whole loop in seconds, on a throwaway server and a bundled sample."""
    from tagtide.operations.demo import Demo, load_sample
    from tagtide.redis.embedded import throwaway_server
    from tagtide.runtime.log import configure_logging

    configure_logging("warning")
    sample = load_sample()
    with throwaway_server("news") as server, server.explained():
        where = "fakeredis, in process" if server.address == "fakeredis" else "a throwaway server"
        size = len(sample.unlabeled) + len(sample.test)
        print(f"{size} model-written, model-labelled headlines, on {where}.")
        _tell(steps := Demo(server), sample)
        if serve:
            from tagtide.web import server as web

            with steps.running() as project:
                _heading("4. Open the console. Ctrl-C ends it")
                web.serve(project)
    print(_NEXT)


def _tell(steps: "Demo", sample: "Sample") -> None:
    _heading(f"1. Name {len(sample.topics)} topics, with no labels")
    print_table(["topic", "keywords"], [(it.name, "; ".join(it.keywords)) for it in sample.topics])
    print("(The first run on a machine also compiles code, which takes longer.)", flush=True)
    steps.declare(sample.topics)
    print(f"The first model, of the keywords alone, is {steps.retrain().model}.")
    before = _accuracy(steps.stream(sample.test, pooled=False))

    _heading(f"2. Stream {len(sample.unlabeled)} headlines through a worker, and learn from them")
    steps.stream(sample.unlabeled, pooled=True)
    print(f"The second model is {steps.retrain().model}.")

    _heading(f"3. Tag {len(sample.test)} headlines that neither model learned from")
    tagged = steps.stream(sample.test, pooled=False)
    rows = [(each.document.title, each.label, f"{each.score:.2f}") for each in tagged[:_SHOWN]]
    print_table(["headline", "tag", "score"], rows)
    after = _accuracy(tagged)
    change = f"{(after - before) * 100:+.1f} points"
    print(f"Accuracy went from {before:.1%} to {after:.1%} ({change}), with no label.")


def _heading(text: str) -> None:
    typer.secho(f"\n{text}", bold=True)


def _accuracy(graded: Sequence["Graded"]) -> float:
    return sum(each.is_right for each in graded) / len(graded)
