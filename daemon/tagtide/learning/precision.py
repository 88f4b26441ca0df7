"""Cuts a model so that its tags are right often enough, going by the sample saved in it."""

from tagtide.chain.model import Model
from tagtide.errors import ConfigError
from tagtide.evaluation.precision import ONE_MODEL_CONFIDENCE, Cut, cut_for
from tagtide.evaluation.verdicts import Verdict


def check_precision(precision: float | None) -> None:
    if precision is not None and not 0 < precision < 1:
        raise ConfigError(f"a precision is above 0 and below 1, such as 0.95, not {precision}")


def sampled_cut(model: Model, precision: float) -> Cut:
    check_precision(precision)
    verdicts = [Verdict(score, a > 0, b > 0) for score, a, b in model.decision.sample.tolist()]
    return cut_for(precision, verdicts, None, ONE_MODEL_CONFIDENCE)


def with_precision(model: Model, precision: float) -> Model:
    """A copy, of the same version, that is `unsure` where it would fall short of `precision`."""
    return model.with_cut(sampled_cut(model, precision).threshold, precision)
