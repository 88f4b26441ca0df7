"""Labels the part of the pool that fits no topic `(none)`, for the chain to learn."""

from dataclasses import replace

import numpy as np
from msgspec.structs import replace as changed

from tagtide.chain.batches import Batch, Examples
from tagtide.chain.document import AUDIT
from tagtide.chain.topics import NONE
from tagtide.compiled.arrays import Array
from tagtide.learning.kindred import find_kindred
from tagtide.learning.strangers import Finding, Share, clear_share, find_strangers
from tagtide.learning.syllabus import SURVEYED, Pool, Syllabus

_FEW_TOPICS = 3  # with no more, a classifier's doubt between them says little
_LEAST_NONE = 0.3  # with one topic


def surveyed(syllabus: Syllabus, pool: Pool) -> Syllabus:
    """With examples of `(none)` from `pool`, if a part of it clearly fits no topic."""
    examples = with_none_class(syllabus.examples)
    guides = _guides(syllabus)
    even = examples.take(guides)
    none = examples.labels.index(NONE)
    audited = examples.targets[syllabus.given == AUDIT, none]
    rare = _by_kindred(even, pool.counts, audited)
    share, targets, passing = rare or find_strangers(syllabus.chain, even, pool.counts, audited)
    if share == 0:
        return syllabus
    rows = np.flatnonzero(targets.any(axis=1))
    names, documents = [examples.labels[n] for n in targets[rows].argmax(axis=1)], pool.documents
    found = [
        changed(documents[row], label=name, labels=(), given=SURVEYED)
        for row, name in zip(rows, names, strict=True)
    ]
    lookalikes = np.zeros(len(examples) + len(rows))
    lookalikes[guides] = passing
    # People may have labelled much of the pool, and the search saw only the rest.
    people = examples.targets[pool.labelled, none]
    share = (share * len(pool) + people.sum()) / (len(pool) + len(people))
    topics = syllabus.shares[np.array(syllabus.examples.labels) != NONE]
    if rare:  # finding the kindred is a recipe in itself, and leaves nothing for another to teach
        spent = replace(pool, rows=rows[:0])
        syllabus = replace(syllabus, pool=replace(spent, given=syllabus.pool.given), earlier=spent)
    return replace(
        syllabus,
        examples=examples.with_guesses(pool.counts, targets),
        documents=syllabus.documents + found,
        given=np.append(syllabus.given, [SURVEYED] * len(rows)),
        surplus=np.pad(syllabus.surplus, (0, len(rows))),
        lookalikes=lookalikes,
        shares=np.insert(topics / topics.sum() * (1 - share), none, share),
    )


def _guides(syllabus: Syllabus) -> Array:
    """The examples to search by. Audits will judge the result, so they stay out if they can."""
    targets, even = syllabus.examples.targets, ~syllabus.surplus
    chosen, topics = even & (syllabus.given != AUDIT), np.array(syllabus.examples.labels) != NONE
    spared = (2 * targets[chosen].sum(axis=0) >= targets[even].sum(axis=0))[topics].all()
    return np.flatnonzero(chosen if spared else even)


def with_none_class(examples: Examples) -> Examples:
    if NONE in examples.labels:
        return examples
    targets = np.pad(examples.targets, ((0, 0), (0, 1)))
    return replace(examples, labels=[*examples.labels, NONE], targets=targets)


def _by_kindred(examples: Examples, pool: Batch, audited: Array) -> Finding | None:
    """For one topic, or a few that make up the lesser part of the stream."""
    if (topics := len(examples.labels) - 1) > _FEW_TOPICS:
        return None
    share, error, targets = find_kindred(examples, pool)
    if topics == 1:
        return Finding(max(1 - share, _LEAST_NONE), targets, np.zeros(len(examples)))
    # So far below the whole, the estimate errs by a factor and not by an amount.
    found = clear_share(Share(1 - share, error * (1 + np.sqrt(share)) / 2), audited)
    return Finding(found, targets, np.zeros(len(examples))) if found > 1 / 2 else None
