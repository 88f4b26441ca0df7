"""Cuts a model so that its tags are right often enough, going by the sample saved in it."""

from tagtide.chain.model import Model
from tagtide.errors import ConfigError
from tagtide.evaluation.precision import Cut, cut_for
from tagtide.evaluation.verdicts import Verdict


def sampled_cut(model: Model, precision: float) -> Cut:
    if not 0 < precision < 1:
        raise ConfigError(f"a precision is above 0 and below 1, such as 0.95, not {precision}")
    rows = model.decision.sample.tolist()
    return cut_for(precision, [Verdict(score, a > 0, b > 0) for score, a, b in rows], None)


def with_precision(model: Model, precision: float) -> Model:
    """A copy, of the same version, that is `unsure` where it would fall short of `precision`."""
    return model.with_cut(sampled_cut(model, precision).threshold)
