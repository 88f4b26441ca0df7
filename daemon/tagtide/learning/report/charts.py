"""The report's two charts, as inline SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tagtide.evaluation.scores import Bin, Cut

_WIDTH, _HEIGHT = 460, 340
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 24, 24, 48
_TICKS = 5
_MARKED_MIN_SCORES = (0.0, 0.5, 0.7, 0.9, 0.99)
_MARK_GAP = 32


@dataclass(frozen=True)
class _Plot:
    """Both axes are shares, and end at 1."""

    x_name: str
    y_name: str
    x_from: float = 0.0
    y_from: float = 0.0

    def x(self, value: float) -> float:
        share = (value - self.x_from) / (1 - self.x_from)
        return round(_LEFT + share * (_WIDTH - _LEFT - _RIGHT), 1)

    def y(self, value: float) -> float:
        share = (value - self.y_from) / (1 - self.y_from)
        return round(_HEIGHT - _BOTTOM - share * (_HEIGHT - _TOP - _BOTTOM), 1)

    def line(self, points: Sequence[tuple[float, float]], style: str) -> str:
        path = " ".join(f"{self.x(x)},{self.y(y)}" for x, y in points)
        return f'<polyline class="{style}" points="{path}"/>'

    def dot(self, x: float, y: float, radius: float, hint: str) -> str:
        place = f'cx="{self.x(x)}" cy="{self.y(y)}" r="{radius:.1f}"'
        return f"<circle {place}><title>{hint}</title></circle>"

    def svg(self, marks: Sequence[str]) -> str:
        middle = (_TOP + _HEIGHT - _BOTTOM) / 2
        parts = [
            *map(self._tick, range(_TICKS + 1)),
            _caption((_LEFT + _WIDTH - _RIGHT) / 2, _HEIGHT - 8, self.x_name),
            f'<g transform="rotate(-90)">{_caption(-middle, 14, self.y_name)}</g>',
            *marks,
        ]
        about = f'role="img" aria-label="{self.y_name} against {self.x_name}"'
        return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" {about}>{"".join(parts)}</svg>'

    def _tick(self, number: int) -> str:
        x = self.x_from + (1 - self.x_from) * number / _TICKS
        y = self.y_from + (1 - self.y_from) * number / _TICKS
        return (
            self.line([(self.x_from, y), (1, y)], "grid")
            + _caption(_LEFT - 8, self.y(y) + 4, f"{y:.0%}", "end")
            + _caption(self.x(x), _HEIGHT - _BOTTOM + 18, f"{x:.0%}")
        )


def _caption(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>'


def _axis_start(values: Sequence[float]) -> float:
    """Just under the lowest value, and such that every tick is a whole percent."""
    return min(math.floor(min(values, default=0) * 20) / 20, 0.95)


def calibration_chart(bins: Sequence[Bin]) -> str:
    plot = _Plot("Mean score", "Accuracy")
    most = max((each.documents for each in bins), default=1)
    dots = [
        plot.dot(b.score, b.accuracy, 3 + 7 * (b.documents / most) ** 0.5, f"{b.documents:,}")
        for b in bins
    ]
    curve = plot.line([(each.score, each.accuracy) for each in bins], "curve")
    return plot.svg([plot.line([(0, 0), (1, 1)], "ideal"), curve, *dots])


def coverage_chart(cuts: Sequence[Cut]) -> str:
    starts = _axis_start([c.coverage for c in cuts]), _axis_start([c.accuracy for c in cuts])
    plot = _Plot("Coverage", "Accuracy", *starts)
    marks = [plot.line([(cut.coverage, cut.accuracy) for cut in cuts], "curve")]
    last_x = math.inf
    for cut in cuts:
        x, y = plot.x(cut.coverage), plot.y(cut.accuracy)
        if cut.min_score in _MARKED_MIN_SCORES and last_x - x >= _MARK_GAP:
            marks.append(plot.dot(cut.coverage, cut.accuracy, 4, f"--min-score {cut.min_score:g}"))
            marks.append(_caption(x + 5, y - 8, f"{cut.min_score:g}", "start"))
            last_x = x
    return plot.svg(marks)
