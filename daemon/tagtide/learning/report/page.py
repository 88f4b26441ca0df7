"""The page and its tables."""

import html
import re
from collections.abc import Iterable, Sequence
from importlib.resources import files
from string import Template

from tagtide.evaluation.scores import Evaluation
from tagtide.learning.report.charts import calibration_chart, coverage_chart

_SHOWN_MIN_SCORES = (0.0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_MOST_MATRIX_LABELS = 50
_MOST_CONFUSIONS = 8
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def render_report(evaluation: Evaluation, title: str, subtitle: str = "") -> str:
    page = Template(files(__package__).joinpath("page.html").read_text("utf-8"))
    return page.substitute(
        title=_text(title),
        subtitle=_text(subtitle),
        figures=_figures(evaluation),
        labels=_labels(evaluation),
        confusion=_confusion(evaluation),
        confusions=_commonest_confusions(evaluation),
        calibration_chart=calibration_chart(evaluation.calibration),
        calibration=_calibration(evaluation),
        coverage_chart=coverage_chart(evaluation.coverage),
        coverage=_coverage(evaluation),
        mistakes=_mistakes(evaluation),
    )


def _text(text: str) -> str:
    """Users' text as text, with control characters spelled out."""
    return html.escape(_CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text))


def _table(style: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are HTML already."""
    head = "".join(f'<th scope="col">{name}</th>' for name in header)
    body = "\n".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    if not body:
        return "<p>None.</p>"
    return f'<table class="{style}"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'


def _figures(evaluation: Evaluation) -> str:
    figures = {
        "Accuracy": f"{evaluation.accuracy:.1%}",
        "Macro-F1": f"{evaluation.macro_f1:.1%}",
        "Kappa": f"{evaluation.kappa:.3f}",
        "Calibration error": f"{evaluation.calibration_error:.1%}",
        "Documents": f"{evaluation.documents:,}",
        "Abstained": f"{evaluation.abstained:,}",
    }
    return "".join(f"<div><dt>{name}</dt><dd>{value}</dd></div>" for name, value in figures.items())


def _labels(evaluation: Evaluation) -> str:
    unknown = set(evaluation.unknown_labels)
    rows = (
        (
            _text(each.label) + " <small>not in the model</small>" * (each.label in unknown),
            f"{each.documents:,}",
            f"{each.precision:.1%}",
            f"{each.recall:.1%}",
            f"{each.f1:.1%}",
            f'<span class="bar" style="width:{each.f1:.1%}"></span>',
        )
        for each in sorted(evaluation.labels, key=lambda each: (not each.documents, each.f1))
    )
    return _table("labels", ("Label", "Documents", "Precision", "Recall", "F1", ""), rows)


def _confusion(evaluation: Evaluation) -> str:
    names = [_text(each.label) for each in evaluation.labels]
    by_errors = sorted(
        range(len(names)),
        key=lambda at: -evaluation.labels[at].documents * (1 - evaluation.labels[at].recall),
    )
    shown = sorted(by_errors[:_MOST_MATRIX_LABELS])
    known = len(names) - len(evaluation.unknown_labels)
    columns = {at: names[at] for at in shown if at < known}
    if evaluation.abstained:
        columns[-1] = "<i>abstained</i>"
    head = "".join(f'<th scope="col"><span>{name}</span></th>' for name in columns.values())
    rows = "\n".join(
        f'<tr><th scope="row">{names[row]}</th>'
        + "".join(_cell(evaluation.confusion[row], at, at == row) for at in columns)
        + "</tr>"
        for row in shown
    )
    cut = f"<p>The {len(shown)} labels with the most mistakes.</p>" * (len(shown) < len(names))
    return f'{cut}<table class="matrix"><tr><td></td>{head}</tr>{rows}</table>'


def _cell(row: Sequence[int], at: int, right: bool) -> str:
    if not row[at]:
        return "<td></td>"
    share = row[at] / sum(row)
    # Mistakes are the small shares, and the point of the table: the root lets them show.
    shade = f"rgb(var(--{'right' if right else 'wrong'}) / {0.6 * share**0.5:.2f})"
    return f'<td style="background:{shade}" title="{share:.1%} of this row">{row[at]:,}</td>'


def _commonest_confusions(evaluation: Evaluation) -> str:
    labels = evaluation.labels
    pairs = [
        (count, labels[true], labels[given])
        for true, row in enumerate(evaluation.confusion)
        for given, count in enumerate(row[:-1])
        if count and given != true
    ]
    rows = (
        (_text(true.label), _text(given.label), f"{count:,}", f"{count / true.documents:.1%}")
        for count, true, given in sorted(pairs, key=lambda pair: -pair[0])[:_MOST_CONFUSIONS]
    )
    return _table("pairs", ("True label", "Tagged as", "Documents", "Of that label"), rows)


def _calibration(evaluation: Evaluation) -> str:
    rows = (
        (f"{b.low:.1f} to {b.high:.1f}", f"{b.documents:,}", f"{b.score:.1%}", f"{b.accuracy:.1%}")
        for b in evaluation.calibration
    )
    return _table("", ("Score", "Documents", "Mean score", "Accuracy"), rows)


def _coverage(evaluation: Evaluation) -> str:
    rows = (
        (f"{cut.min_score:g}", f"{cut.coverage:.1%}", f"{cut.accuracy:.1%}")
        for cut in evaluation.coverage
        if cut.min_score in _SHOWN_MIN_SCORES
    )
    return _table("", ("<code>--min-score</code>", "Coverage", "Accuracy"), rows)


def _mistakes(evaluation: Evaluation) -> str:
    rows = (
        (
            _text(mistake.label),
            _text(mistake.predicted),
            f"{mistake.score:.3f}",
            f"<bdi>{_text(mistake.excerpt)}</bdi> <small>{_text(mistake.id[:100])}</small>",
        )
        for mistake in evaluation.mistakes
    )
    return _table("mistakes", ("True label", "Tagged as", "Score", "Document"), rows)
