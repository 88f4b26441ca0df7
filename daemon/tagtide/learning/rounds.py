"""One round of retraining: weigh the candidates, and train the one that the gate lets through."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from tagtide.chain.document import Document
from tagtide.chain.model import Model
from tagtide.chain.spec import Chain
from tagtide.learning.calibration import calibrate
from tagtide.learning.counting import count_corpus
from tagtide.learning.fitting import fit
from tagtide.learning.updating import Changes, can_update

HUMAN_ONLY = "human-only"


class Score(msgspec.Struct, frozen=True):
    """How one candidate did on held-out human labels."""

    recipe: str
    incumbent: bool
    accuracy: float | None
    error: str = ""


@dataclass(frozen=True)
class Incumbent:
    """How the live model was made."""

    recipe: str
    pool: Sequence[Document]
    up_to_date: bool  # trained with this chain, on exactly these human labels


@dataclass(frozen=True)
class Outcome:
    model: Model | None  # None when the live model stays
    recipe: str
    pool: Sequence[Document]  # what taught it: the next round's incumbent has this pool
    accuracy: float | None  # cross-validated; None with too few labels to hold any out
    scores: list[Score]
    reason: str
    counts: Model | None  # for the next round's `Changes`, if the chain can be updated


def run_round(
    chain: Chain,
    labelled: Sequence[Document],
    pool: Sequence[Document] = (),
    incumbent: Incumbent | None = None,
    seed: int = 0,
    changes: Changes | None = None,
) -> Outcome:
    counted = count_corpus(chain, labelled, (), seed)
    model = fit(chain, counted.labelled).model(counted.finder, calibrate(chain, counted.labelled))
    kept = incumbent is not None and incumbent.up_to_date
    scores = [Score(HUMAN_ONLY, incumbent is not None, None)]
    counts = model if can_update(chain) else None
    return Outcome(None if kept else model, HUMAN_ONLY, (), None, scores, "no recipe yet", counts)
