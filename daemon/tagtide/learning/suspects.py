"""Ranks labels by how likely they are to be mistakes, by cross-validating every one."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from tagtide.chain.document import Document
from tagtide.chain.identity import fingerprints
from tagtide.chain.isolation import predict_around
from tagtide.chain.stages import Chain
from tagtide.compiled.arrays import Array
from tagtide.errors import CorpusError
from tagtide.evaluation.suspects import Suspect, suspects
from tagtide.learning.training import train
from tagtide.progress import track, watched_by

_ROUGH_FOLDS, _FOLDS = 3, 5
_CLEARLY_WRONG = 0.8


def rank_suspects(chain: Chain, labelled: Sequence[Document], seed: int = 0) -> list[Suspect]:
    """The likeliest mistakes first. A document with too few known terms is left out."""
    # A mistake that is made often teaches the model to agree with it, so the clear ones go first.
    rough = _cross_validate(chain, labelled, _ROUGH_FOLDS, (), seed)
    wrong = {each.row for each in rough if each.suspicion > _CLEARLY_WRONG}
    found = _cross_validate(chain, labelled, _FOLDS, _of_common_topics(wrong, labelled), seed)
    if not found:
        raise CorpusError(
            f"{len(labelled):,} labels are too few to check against each other; "
            "label a few documents of at least two topics"
        )
    return sorted(found, key=lambda each: (-each.suspicion, each.row))


def _of_common_topics(wrong: set[int], labelled: Sequence[Document]) -> set[int]:
    """Where most of a topic's labels look wrong, it is the topic that is hard to learn."""
    sizes = Counter(document.label for document in labelled)
    doubted = Counter(labelled[row].label for row in wrong)
    return {row for row in wrong if 2 * doubted[labelled[row].label] < sizes[labelled[row].label]}


def _cross_validate(
    chain: Chain, labelled: Sequence[Document], count: int, left_out: Collection[int], seed: int
) -> list[Suspect]:
    folds, found = _folds(labelled, count, seed), []
    for fold in track(range(count), "Checking the labels"):
        rows = np.flatnonzero(folds == fold).tolist()
        rest = [labelled[n] for n in np.flatnonzero(folds != fold).tolist() if n not in left_out]
        try:
            with watched_by(lambda items, description, total: items):
                model = train(rest, chain=chain, seed=seed)
        except CorpusError:  # part of a few labels can be too few
            continue
        held = [labelled[row] for row in rows]
        judged = suspects(predict_around(model, held)[0], model.labels, held)
        found += [each._replace(row=rows[each.row]) for each in judged]
    return found


def _folds(labelled: Sequence[Document], count: int, seed: int) -> Array:
    """Each topic is spread evenly, and copies of a text stay together."""
    _, firsts, texts = np.unique(fingerprints(labelled), return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(seed).permutation(len(firsts)).tolist()
    order = sorted(shuffled, key=lambda text: labelled[int(firsts[text])].label)
    return np.asarray(np.argsort(order)[texts] % count)
