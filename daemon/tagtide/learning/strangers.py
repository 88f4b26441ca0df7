"""Sizes the part of a pool that fits no topic, and finds it, with the chain's own classifier.

Half of a topic's held-out examples score above their median. So if the pool has n documents above
it, the pool holds about 2n of that topic, and what no topic accounts for fits none (Garg et al.
2021 and 2022). Strangers that score high only raise n, so the estimate errs towards publishing.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tagtide.chain.batches import Batch, Examples
from tagtide.chain.stages import Chain
from tagtide.chain.topics import NONE
from tagtide.compiled.arrays import Array
from tagtide.learning.fitting import fit
from tagtide.progress import track

_FOLDS, _STEPS = 4, 3
_CLEAR = 3.0  # standard errors
_DRIFT = 0.03  # the error that remains with any number of labels, as news moves on
# A model that has learned the pool also tells it from the labels by date and style alone.
_MOST_GROWTH = 1.5
_LEAST_RECALL = 0.3  # for the held-out examples of a topic to show what it looks like
_MOST_STRANGERS = 3  # for each example of a topic
_BANDS = 4


class Share(NamedTuple):
    value: float
    error: float


class Finding(NamedTuple):
    none_share: float
    targets: Array  # pool × classes: what to learn the pool's documents as
    lookalikes: Array  # for each example, the strangers in the stream that pass for one like it


def find_strangers(chain: Chain, examples: Examples, pool: Batch, audited: Array) -> Finding:
    """The chain learns the pool's least likely part as `(none)`, and then ranks the pool better."""
    none, random = examples.labels.index(NONE), np.random.default_rng(examples.seed)
    targets, most = np.zeros((len(pool), len(examples.labels)), np.float32), 1.0
    known = len(examples) - examples.targets[:, none].sum()
    for step in track(range(1 + _STEPS), "Surveying the pool"):
        held, scores = _cross_fit(chain, examples, pool, targets, random)
        found = _unaccounted(examples, held, scores)
        share = clear_share(Share(min(found.value, most), found.error), audited)
        if share == 0:
            return Finding(0, targets, np.zeros(len(examples)))
        most = most if step else _MOST_GROWTH * share
        strangers = np.argsort(scores.max(axis=1), kind="stable")[: round(share * len(pool))]
        # In proportion to the labels, as if people had labelled them too.
        wanted = known * min(share / max(1 - share, 1e-9), _MOST_STRANGERS)
        targets[:] = 0
        targets[random.permutation(strangers)[: round(wanted)], none] = 1
    leads = np.where(examples.classes == none, np.nan, held.max(axis=1))
    return Finding(share, targets, _lookalikes(leads, scores.max(axis=1), share))


def _lookalikes(leads: Array, pool_leads: Array, share: float) -> Array:
    """Where the pool's likely part is denser than the examples explain, strangers fill it."""
    tested, least = leads[~np.isnan(leads)], np.quantile(pool_leads, share)
    if share == 1 or not (tested > least).any():
        return np.zeros(len(leads))
    edges = np.quantile(tested[tested > least], np.arange(1, _BANDS) / _BANDS)
    own, pooled = (
        np.bincount(np.searchsorted(edges, each[each > least]), minlength=_BANDS) / len(each)
        for each in (tested, pool_leads)
    )
    density = pooled / own.clip(1e-9)  # the likeliest band is taken to be free of them
    extra = (density / max(density[-1], 1 - share) - 1).clip(0, _MOST_STRANGERS)
    return np.where(np.isnan(leads), 0, extra[np.searchsorted(edges, leads)])


def _cross_fit(
    chain: Chain, examples: Examples, pool: Batch, targets: Array, random: np.random.Generator
) -> tuple[Array, Array]:
    """Each topic's lead over `(none)`, for the examples and the pool, each held out in turn."""
    folds, pool_folds = examples.folds(_FOLDS), random.permutation(len(pool)) % _FOLDS
    held, scores = np.full_like(examples.targets, np.nan), np.empty_like(targets)
    for fold in range(_FOLDS):
        rest = examples.take(np.flatnonzero(folds != fold))
        fitted = _fit_leads(chain, rest.with_guesses(pool, targets * (pool_folds != fold)[:, None]))
        for leads, batch, asked in ((held, examples, folds), (scores, pool, pool_folds)):
            if len(rows := np.flatnonzero(asked == fold)):
                leads[rows] = fitted(batch.take(rows))
    return held, scores


def _fit_leads(chain: Chain, examples: Examples) -> Callable[[Batch], Array]:
    none = examples.labels.index(NONE)
    taught = examples.targets[:, none].any()
    if not taught:
        labels, targets = np.delete(examples.labels, none), np.delete(examples.targets, none, 1)
        examples = replace(examples, labels=labels.tolist(), targets=targets)
    fitted = fit(chain, examples)

    def leads(batch: Batch) -> Array:
        scores = fitted.score(batch)
        if taught:
            return np.where(np.arange(scores.shape[1]) == none, -np.inf, scores - scores[:, [none]])
        centred = scores - scores.mean(axis=1, keepdims=True)
        return np.asarray(np.insert(centred, none, -np.inf, axis=1))

    return leads


def _unaccounted(examples: Examples, held: Array, scores: Array) -> Share:
    """The share of the pool that is left when each topic has had its own."""
    tested = ~np.isnan(held).any(axis=1)
    held, classes, width = held[tested], examples.classes[tested], len(examples.labels)
    if examples.several:  # a document stands for whichever of its topics leads
        leaders = held.argmax(axis=1)
        classes = np.where(examples.targets[np.flatnonzero(tested), leaders], leaders, classes)
    sizes, bars = np.bincount(classes, minlength=width), np.full(width, np.inf)
    for topic in np.unique(classes[held.argmax(axis=1) == classes]):
        won = held[(classes == topic) & (held.argmax(axis=1) == topic), topic]
        if len(won) > _LEAST_RECALL * (sizes[topic] + 1):
            bars[topic] = np.sort(won)[::-1][: (sizes[topic] + 1) // 2][-1]

    def clears(leads: Array) -> Array:
        return np.where(
            leads.max(axis=1) >= bars[leads.argmax(axis=1)], leads.argmax(axis=1), width
        )

    # How often each topic clears each bar: its own, and by mistake the others'.
    rates, seen = np.zeros((width + 1, width)), np.flatnonzero(np.isfinite(bars))
    np.add.at(rates, (clears(held), classes), 1 / (sizes[classes] + 1))
    rates = rates[np.ix_(seen, seen)]
    found = np.bincount(clears(scores), minlength=width)[seen] / len(scores)
    inverse = np.linalg.pinv(rates)
    shares, worth = inverse @ found, inverse.sum(axis=0)
    # Where nothing shows what a topic looks like, go by its labels.
    unseen = np.isinf(bars) & (np.array(examples.labels) != NONE)
    assumed = examples.targets.mean(axis=0)[unseen]
    variance = (
        shares**2 @ ((worth**2 @ rates - 1).clip(1) / (sizes[seen] + 1))
        + (worth**2 @ found - shares.sum() ** 2).clip(0) / len(scores)
        + assumed @ assumed
    )
    known = float(shares.sum() + assumed.sum())
    return Share(1 - known, float(np.sqrt(variance)) / np.clip(known, 0.25, 1))


def clear_share(found: Share, audited: Array) -> float:
    """What the pool and the audits say together, or 0 if chance could explain it."""
    shares = [Share(found.value, float(np.hypot(found.error, _DRIFT)))]
    if size := len(audited):
        cautious = (audited.sum() + 1) / (size + 2)
        shares.append(Share(audited.mean(), np.sqrt(cautious * (1 - cautious) / size)))
    values, errors = np.array(shares).T
    share = float(np.average(values, weights=errors**-2))
    return share if share > _CLEAR * (errors**-2).sum() ** -0.5 else 0.0
