"""`tagtide eval`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tagtide.cli.commands.tag import PrecisionOption
from tagtide.cli.corpus_options import (
    CorpusArgument,
    MinScoreOption,
    ModelArgument,
    check_output,
    print_summary,
    reads_corpus,
)
from tagtide.cli.options import ConfigOption
from tagtide.cli.terminal import print_json, print_table, progress_bars, say

if TYPE_CHECKING:
    from tagtide.corpus import ReadOptions
    from tagtide.evaluation.scores import Evaluation

commands = typer.Typer()


@commands.command("eval")
@reads_corpus
def evaluate(
    model_file: ModelArgument,
    corpus: CorpusArgument,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a page with charts.")
    ] = None,
    min_score: MinScoreOption = None,
    precision: PrecisionOption = None,
    config: ConfigOption = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Score a model on labelled news that it has not seen. Abstaining is right only on (none)."""
    import tagtide
    from tagtide.corpus import Summary, read_labelled
    from tagtide.files import replacing
    from tagtide.learning.report import render_report
    from tagtide.operations.tagging import at_precision
    from tagtide.runtime.settings import load_settings

    settings = load_settings(config, min_score=min_score, precision=precision)
    min_score = settings.min_score
    if report:
        check_output(report, model_file, *corpus)
    model, remarks = at_precision(tagtide.load(model_file), settings.precision)
    remarks += [f"Abstaining below a score of {min_score:g}"] * bool(min_score)
    summary = Summary()
    with progress_bars():
        evaluation = tagtide.evaluate(model, read_labelled(corpus, reading, summary), min_score)
    print_summary(summary)
    for remark in [*remarks, *_remarks(evaluation)]:
        say(remark)
    if report:
        title = f"{model_file.name} on {', '.join(path.name for path in corpus)}"
        about = [f"Chain {model.chain.name}, version {model.version}", *summary.skips(), *remarks]
        with replacing(report) as draft:
            draft.write_text(render_report(evaluation, title, ". ".join(about)), "utf-8")
        say(f"Wrote {report}")
    if as_json:
        print_json(evaluation)
    else:
        _print_scores(evaluation)


def _remarks(evaluation: "Evaluation") -> Iterator[str]:
    from tagtide.corpus.fields import listed

    if evaluation.unknown_labels:
        yield f"Not among the model's topics, so never found: {listed(evaluation.unknown_labels)}"
    if evaluation.refusals:
        yield f"Could not tag {len(evaluation.refusals):,}, such as {evaluation.refusals[0]}"


def _print_scores(found: "Evaluation") -> None:
    rolled_up = [each for level in found.levels for each in level.labels]
    topics = {each.label: each for each in [*rolled_up, *found.labels]}
    print_table(
        ("label", "documents", "precision", "recall", "F1"),
        (
            (s.label, f"{s.documents:,}", f"{s.precision:.1%}", f"{s.recall:.1%}", f"{s.f1:.1%}")
            for s in topics.values()
        ),
    )
    for each in found.levels:
        print(f"level {each.depth}: micro-F1 {each.micro_f1:.2%}, macro-F1 {each.macro_f1:.2%}")
    print(
        f"accuracy {found.accuracy:.2%}, macro-F1 {found.macro_f1:.2%}, "
        f"kappa {found.kappa:.3f}, calibration error {found.calibration_error:.1%}\n"
        f"{found.documents:,} documents, {found.abstained:,} abstained\n"
        f"micro-F1 {found.micro_f1:.2%}, precision {found.precision:.2%}, "
        f"recall {found.recall:.2%}, coverage {found.coverage_share:.2%}"
    )
