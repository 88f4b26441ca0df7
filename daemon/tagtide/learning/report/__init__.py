"""An evaluation as one HTML page, which needs no script and no network."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tagtide.chain.topics import NONE
from tagtide.evaluation.scores import Evaluation

__all__ = ["render_report"]

_MOST_MATRIX_ROWS = 50
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def render_report(evaluation: Evaluation, title: str, subtitle: str = "") -> str:
    templates = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.filters.update(percent="{:.1%}".format, number="{:,}".format)
    labels = evaluation.labels
    missed = sorted(range(len(labels)), key=lambda n: labels[n].documents * (labels[n].recall - 1))
    return templates.get_template("page.html").render(
        title=title,
        subtitle=subtitle,
        found=evaluation,
        matrix_rows=sorted(missed[:_MOST_MATRIX_ROWS]),
        no_topic=NONE,
    )


def _visible(value: object) -> object:
    """Control characters in users' text are spelled out."""
    if isinstance(value, Markup):
        return value
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(value))
