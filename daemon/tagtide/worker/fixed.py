"""A model file, served in place of the live model."""

from pathlib import Path

from tagtide.chain.model import load
from tagtide.learning.precision import sampled_cut
from tagtide.runtime.hooks import FixedModel
from tagtide.runtime.log import log
from tagtide.runtime.settings import Settings


def fixed_model(settings: Settings) -> FixedModel:
    model = load(Path(settings.model))
    if not settings.precision:
        return FixedModel(model)
    cut = sampled_cut(model, settings.precision)
    if cut.audits_needed:
        log.warning(
            "the model's held-out labels do not show that precision, so every tag is unsure",
            more_labels_needed=cut.audits_needed,
        )
    return FixedModel(model.with_cut(cut.threshold, settings.precision))
