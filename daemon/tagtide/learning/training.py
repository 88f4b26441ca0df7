"""From a corpus to a model."""

from collections.abc import Mapping
from os import PathLike

from tagtide.chain.model import Model
from tagtide.chain.spec import Chain, load_chain
from tagtide.corpus import Source, read_corpus, read_labelled
from tagtide.learning.calibration import calibrate
from tagtide.learning.counting import count_corpus
from tagtide.learning.fitting import fit


def train(
    corpus: Source,
    *,
    chain: str | PathLike[str] | Chain = "default",
    unlabeled: Source | None = None,
    seed: int = 0,
    options: Mapping[str, object] | None = None,
) -> Model:
    """Train on a file, a folder, or `(text, label)` pairs. One seed gives one model.

    `options` overrides parts of the chain, as in `{"classifier.c": 0.5}`.
    """
    built = load_chain(chain, options)
    pool = [] if unlabeled is None else list(read_corpus(unlabeled))
    counted = count_corpus(built, read_labelled(corpus), pool, seed)
    fitted = fit(built, counted.labelled)
    return fitted.model(counted.finder, calibrate(built, counted.labelled))
