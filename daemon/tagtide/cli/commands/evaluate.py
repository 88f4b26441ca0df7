"""`tagtide eval`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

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
    config: ConfigOption = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Score a model on labelled news that it has not seen. An abstention counts as wrong."""
    import tagtide
    from tagtide.corpus import Summary, read_labelled
    from tagtide.files import replacing
    from tagtide.learning.report import render_report
    from tagtide.runtime.settings import load_settings

    min_score = load_settings(config, min_score=min_score).min_score
    if report:
        check_output(report, model_file, *corpus)
    model = tagtide.load(model_file)
    summary = Summary()
    with progress_bars():
        evaluation = tagtide.evaluate(model, read_labelled(corpus, reading, summary), min_score)
    print_summary(summary)
    _print_remarks(evaluation, min_score)
    if report:
        title = f"{model_file.name} on {', '.join(path.name for path in corpus)}"
        about = [f"Chain {model.chain.name}, version {model.version}", *summary.skips()]
        about += [f"Minimum score {min_score:g}"] * bool(min_score)
        with replacing(report) as draft:
            draft.write_text(render_report(evaluation, title, ". ".join(about)), "utf-8")
        say(f"Wrote {report}")
    if as_json:
        print_json(evaluation)
    else:
        _print_scores(evaluation)


def _print_remarks(evaluation: "Evaluation", min_score: float) -> None:
    from tagtide.corpus.fields import listed

    if min_score:
        say(f"Abstaining below a score of {min_score:g}")
    if evaluation.unknown_labels:
        say(f"Not among the model's labels, so always wrong: {listed(evaluation.unknown_labels)}")
    if evaluation.refusals:
        say(f"Could not tag {len(evaluation.refusals):,}, such as {evaluation.refusals[0]}")


def _print_scores(evaluation: "Evaluation") -> None:
    print_table(
        ("label", "documents", "precision", "recall", "F1"),
        (
            (s.label, f"{s.documents:,}", f"{s.precision:.1%}", f"{s.recall:.1%}", f"{s.f1:.1%}")
            for s in evaluation.labels
        ),
    )
    print(
        f"accuracy {evaluation.accuracy:.2%}, macro-F1 {evaluation.macro_f1:.2%}, "
        f"kappa {evaluation.kappa:.3f}, calibration error {evaluation.calibration_error:.1%}\n"
        f"{evaluation.documents:,} documents, {evaluation.abstained:,} abstained"
    )
