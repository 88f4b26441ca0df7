"""Measures a stored model on the stream, by the audits that still speak for it."""

import math
from bisect import bisect
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from tagtide.chain.document import AUDIT, CORRECTION, Document
from tagtide.chain.isolation import predict_around
from tagtide.chain.model import Model
from tagtide.evaluation.verdicts import Profile, Verdict, judge, profile
from tagtide.redis.server import Server
from tagtide.store.labels import HumanLabels, read_labels
from tagtide.store.measures import Measure, write_measure
from tagtide.store.models import Learned, learned_by, load_version, named_as_today
from tagtide.store.pool import pool_keys, read_pool
from tagtide.store.standing import read_standing
from tagtide.store.versions import Version
from tagtide.transport.entries import ordinal
from tagtide.transport.inspection import server_time

_DAY = 86400
_LIFETIME, _RECENT = 90 * _DAY, 14 * _DAY
_ENOUGH_AUDITS = 400  # older ones only make the recent ones up to this
_FEWEST_TO_COMPARE = 30
_MOVED = 1.5  # standard errors between the recent and the older
_MISSED = Verdict(score=0.0, published=True, right=False)
_MOST_CHOSEN = 0.02  # of the pool
_PROFILE_SIZES = range(300, 4000)


def measure(store: Server, version: Version, model: Model | None = None) -> None:
    pooled, now, added = pool_keys(store), server_time(store), read_standing(store).pool_added
    held = read_labels(store, lambda key, label: label.given == AUDIT or key in pooled)
    labels = held.labels
    audits = [key for key, it in labels.items() if it.given == AUDIT and now - it.at < _LIFETIME]
    if not audits:
        write_measure(store, version.version, Measure())
        return
    model = named_as_today(model or load_version(store, version), version, held.topics)
    learned = learned_by(store, version) or _as_guessed(version, held)
    verdicts = _verdicts(model, learned, held)

    audits = sorted(verdicts.keys() & audits, key=lambda key: (-labels[key].at, key))
    # Until half of the pool has come in since, an audit was drawn from much the same stream.
    recent = sum(
        added - labels[key].pool_added <= len(pooled) / 2 and now - labels[key].at < _RECENT
        for key in audits
    )
    right = [verdicts[key].right for key in audits[: max(recent, _ENOUGH_AUDITS)]]
    audits = audits[: recent if _differ(right[:recent], right[recent:]) else len(right)]
    passed_over = _passed_over(held, audits, pooled)
    # Until a round has held it out, all that is known of a correction is that it was needed.
    verdicts = {key: _MISSED for key in passed_over if labels[key].given == CORRECTION} | verdicts
    sample = audits + [key for key in passed_over if key in verdicts]

    # A model is too sure of the documents that taught it, so their scores are not the stream's.
    fair = set(learned.pool).isdisjoint(key for key in sample if key not in learned.verdicts)
    unseen = _unseen(store, version, {*learned.pool, *learned.labels}, set(audits)) if fair else []
    stream = _profile(model, unseen)
    folded = sum(learned.labels.get(key) == labels[key].position for key in sample)
    found = Measure([verdicts[key] for key in sample], stream, recent, folded)
    write_measure(store, version.version, found)


def _as_guessed(version: Version, held: HumanLabels) -> Learned:
    """For a version that kept no record: it learned every label that is older than itself."""
    older = {key: it.position for key, it in held.labels.items() if it.at < version.published_at}
    return Learned(older, list(held.labels) if version.unlabeled else [], {})


def _verdicts(model: Model, learned: Learned, held: HumanLabels) -> dict[int, Verdict]:
    """The model's own answer where it has not learned the label, and its fold's where it has."""
    new = [key for key, it in held.labels.items() if learned.labels.get(key) != it.position]
    documents = [held.documents[key] for key in new]
    answers = judge(predict_around(model, documents)[0], model.labels, documents)
    folded = {key: verdict for key, verdict in learned.verdicts.items() if key in held.labels}
    return folded | dict(zip(new, answers, strict=True))


def _differ(recent: Sequence[bool], older: Sequence[bool]) -> bool:
    if len(recent) < _FEWEST_TO_COMPARE or not older:
        return False
    share = (sum(recent) + sum(older)) / (len(recent) + len(older))
    error = math.sqrt(share * (1 - share) * (1 / len(recent) + 1 / len(older)))
    return abs(sum(recent) / len(recent) - sum(older) / len(older)) > _MOVED * error


def fairly_labelled(held: HumanLabels, pooled: Collection[int]) -> list[Document]:
    """For a round: those that stand in for audits are marked as such, so that it holds them out."""
    audits = [key for key, label in held.labels.items() if label.given == AUDIT]
    drawn = set(_passed_over(held, audits, pooled))
    return [replace(it, given=AUDIT) if key in drawn else it for key, it in held.documents.items()]


def _passed_over(held: HumanLabels, audits: list[int], pooled: Collection[int]) -> list[int]:
    """The pool's labelled documents that the draw would have taken, had they had no label.

    People label the hard ones first, or one topic, so without these the audits are no fair sample.
    """
    labelled = [key for key, it in held.labels.items() if it.given != AUDIT and key in pooled]
    times, others = sorted(held.labels[key].at for key in audits), len(pooled) - len(labelled)
    draws = {key: len(times) - bisect(times, held.labels[key].at) for key in labelled}
    # A fingerprint is as good as a random number, and gives the same choice every time.
    by_lot = sorted(filter(draws.get, labelled), key=lambda key: key / draws[key])
    return by_lot[: round(sum(draws.values()) / max(others, 1))]


def _unseen(store: Server, version: Version, seen: set[int], audits: set[int]) -> list[Document]:
    """A fair sample of the stream that the model has not learned from.

    Rounds and people choose what it learns, so what they leave is fair only if it is nearly all.
    """
    pool = read_pool(store)
    left = [each for key, each in pool.items() if key not in seen]
    if len((seen - audits) & pool.keys()) <= _MOST_CHOSEN * len(pool):
        return left
    return [it for it in left if it.source and ordinal(it.source)[0] / 1000 > version.published_at]


def _profile(model: Model, fresh: list[Document]) -> Profile | None:
    if len(fresh) < _PROFILE_SIZES.start:
        return None
    return profile(predict_around(model, fresh[:: len(fresh) // _PROFILE_SIZES.stop + 1])[0])
