"""`tagtide demo`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

from tagtide.cli.commands.models import print_round
from tagtide.cli.terminal import print_table

if TYPE_CHECKING:
    from tagtide.operations.demo import Demo, Sample, Verdict

commands = typer.Typer()

_SHOWN = 6
_NEXT = """
The sample's topics are clear-cut, so expect lower figures from real news. To try yours:
  tagtide learn labelled.jsonl   # about ten documents a topic
  tagtide run                    # tags the stream, and retrains as it goes
  tagtide send news.jsonl        # in another terminal; `tagtide tail` follows the labels"""


@commands.command()
def demo() -> None:
    """See the whole loop in seconds, on a throwaway server and a bundled sample."""
    from tagtide.operations.demo import Demo, load_sample
    from tagtide.redis.embedded import throwaway_server
    from tagtide.runtime.log import configure_logging

    configure_logging("warning")
    sample = load_sample()
    with throwaway_server("news") as server, server.explained():
        where = "fakeredis, in process" if server.address == "fakeredis" else "a throwaway server"
        print(f"{sum(map(len, sample))} model-written, model-labelled headlines, on {where}.")
        _tell(Demo(server), sample)
    print(_NEXT)


def _tell(steps: "Demo", sample: "Sample") -> None:
    topics = dict.fromkeys(document.label for document in sample.labelled)
    _heading(f"1. Learn {len(sample.labelled)} labels: {', '.join(topics)}")
    print("(The first run on a machine also compiles code, which takes longer.)", flush=True)
    steps.learn(sample.labelled)
    print(f"The first model is {steps.retrain().model}.")
    before = steps.stream(sample.test, pooled=False)

    _heading(f"2. Stream {len(sample.unlabeled)} headlines with no labels through a worker")
    shown = steps.stream(sample.unlabeled, pooled=True)[:_SHOWN]
    rows = [(each.document.title, each.label, f"{each.score:.2f}") for each in shown]
    print_table(["headline", "label", "score"], rows)

    _heading("3. Retrain on what went by, judged on the labels alone")
    print_round(steps.retrain())
    after = steps.stream(sample.test, pooled=False)

    _heading(f"4. Measure, on {len(sample.test)} headlines that neither model learned from")
    change = (_accuracy(after) - _accuracy(before)) * 100
    print(
        f"Accuracy went from {_accuracy(before):.1%} to {_accuracy(after):.1%} "
        f"({change:+.1f} points), with no new label."
    )


def _heading(text: str) -> None:
    typer.secho(f"\n{text}", bold=True)


def _accuracy(verdicts: Sequence["Verdict"]) -> float:
    return sum(verdict.is_right for verdict in verdicts) / len(verdicts)
