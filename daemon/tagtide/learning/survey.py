"""Finds how much of the stream fits no topic, and labels that part of the pool `(none)`.

Half of a topic's held-out examples score above their median. So if the pool has n documents above
it, the pool holds about 2n of that topic, and what no topic accounts for fits none (Garg et al.
2021 and 2022). Strangers that score high only raise n, so the estimate errs towards publishing.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace as changed

from tagtide.chain.batches import Batch, Examples
from tagtide.chain.document import AUDIT
from tagtide.chain.stages import Chain
from tagtide.chain.topics import NONE
from tagtide.compiled.arrays import Array
from tagtide.learning.fitting import fit
from tagtide.learning.kindred import find_kindred
from tagtide.learning.syllabus import SURVEYED, Pool, Syllabus
from tagtide.progress import track

_FEW_TOPICS = 3  # with no more, a classifier's doubt between them says little
_FOLDS, _STEPS = 3, 2
_CLEAR = 3.0  # standard errors
_DRIFT = 0.03  # the error that remains with any number of labels, as news moves on
# A model that has learned the pool also tells it from the labels by date and style alone.
_MOST_GROWTH = 1.5
_LEAST_RECALL = 0.3  # for the held-out examples of a topic to show what it looks like
_MOST_STRANGERS = 3  # for each example of a topic
_LEAST_NONE = 0.3  # with one topic


class Share(NamedTuple):
    value: float
    error: float


def surveyed(syllabus: Syllabus, pool: Pool) -> Syllabus:
    """With examples of `(none)` from `pool`, if a part of it clearly fits no topic."""
    examples = _with_none_class(syllabus.examples)
    even = examples.take(np.flatnonzero(~syllabus.surplus))
    none = examples.labels.index(NONE)
    audited = examples.targets[syllabus.given == AUDIT, none]
    rare = _by_kindred(even, pool.counts, audited)
    share, targets = rare or _by_chain(syllabus.chain, even, pool.counts, audited)
    if share == 0:
        return syllabus
    rows = np.flatnonzero(targets.any(axis=1))
    names, documents = [examples.labels[n] for n in targets[rows].argmax(axis=1)], pool.documents
    found = [
        changed(documents[row], label=name, labels=(), given=SURVEYED)
        for row, name in zip(rows, names, strict=True)
    ]
    # People may have labelled much of the pool, and the search saw only the rest.
    people = examples.targets[pool.labelled, none]
    share = (share * len(pool) + people.sum()) / (len(pool) + len(people))
    topics = syllabus.shares[np.array(syllabus.examples.labels) != NONE]
    # Finding the kindred is a recipe in itself, and leaves nothing for another to teach.
    spent = np.arange(len(pool.counted.unlabeled)) if rare else pool.rows[rows]
    return replace(
        syllabus,
        examples=examples.with_guesses(pool.counts, targets),
        documents=syllabus.documents + found,
        given=np.append(syllabus.given, [SURVEYED] * len(rows)),
        surplus=np.pad(syllabus.surplus, (0, len(rows))),
        shares=np.insert(topics / topics.sum() * (1 - share), none, share),
        pool=syllabus.pool.without(spent),
        earlier=syllabus.earlier.without(spent),
    )


def _with_none_class(examples: Examples) -> Examples:
    if NONE in examples.labels:
        return examples
    targets = np.pad(examples.targets, ((0, 0), (0, 1)))
    return replace(examples, labels=[*examples.labels, NONE], targets=targets)


def _by_kindred(examples: Examples, pool: Batch, audited: Array) -> tuple[float, Array] | None:
    """For one topic, or a few that make up the lesser part of the stream."""
    if (topics := len(examples.labels) - 1) > _FEW_TOPICS:
        return None
    share, error, targets = find_kindred(examples, pool)
    if topics == 1:
        return max(1 - share, _LEAST_NONE), targets
    # So far below the whole, the estimate errs by a factor and not by an amount.
    found = _clear_share(Share(1 - share, error * (1 + np.sqrt(share)) / 2), audited)
    return (found, targets) if found > 1 / 2 else None


def _by_chain(chain: Chain, examples: Examples, pool: Batch, audited: Array) -> tuple[float, Array]:
    """The chain learns the pool's least likely part as `(none)`, and then ranks the pool better."""
    none, random = examples.labels.index(NONE), np.random.default_rng(examples.seed)
    targets, most = np.zeros((len(pool), len(examples.labels)), np.float32), 1.0
    known = len(examples) - examples.targets[:, none].sum()
    for step in track(range(1 + _STEPS), "Surveying the pool"):
        held, scores = _cross_fit(chain, examples, pool, targets, random)
        found = _unaccounted(examples, held, scores)
        share = _clear_share(Share(min(found.value, most), found.error), audited)
        if share == 0:
            break
        most = most if step else _MOST_GROWTH * share
        strangers = np.argsort(scores.max(axis=1), kind="stable")[: round(share * len(pool))]
        # In proportion to the labels, as if people had labelled them too.
        wanted = known * min(share / max(1 - share, 1e-9), _MOST_STRANGERS)
        targets[:] = 0
        targets[random.permutation(strangers)[: round(wanted)], none] = 1
    return share, targets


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
    sizes, bars = np.bincount(classes, minlength=width), np.full(width, np.inf)
    for topic in np.unique(classes[held.argmax(axis=1) == classes]):
        won = held[(classes == topic) & (held.argmax(axis=1) == topic), topic]
        if len(won) > _LEAST_RECALL * (sizes[topic] + 1):
            bars[topic] = np.sort(won)[::-1][: (sizes[topic] + 1) // 2][-1]

    def clears(leads: Array) -> Array:
        return np.where(leads.max(axis=1) >= bars[leads.argmax(axis=1)], leads.argmax(axis=1), width)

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
    return Share(1 - known, float(np.sqrt(variance)) / np.clip(known, 1e-9, 1))


def _clear_share(found: Share, audited: Array) -> float:
    """What the pool and the audits say together, or 0 if chance could explain it."""
    shares = [Share(found.value, float(np.hypot(found.error, _DRIFT)))]
    if size := len(audited):
        cautious = (audited.sum() + 1) / (size + 2)
        shares.append(Share(audited.mean(), np.sqrt(cautious * (1 - cautious) / size)))
    values, errors = np.array(shares).T
    share = float(np.average(values, weights=errors**-2))
    return share if share > _CLEAR * (errors**-2).sum() ** -0.5 else 0.0
