"""Measures a stored model on the stream, by the audits that still speak for it."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

from tagtide.chain.document import AUDIT, Document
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
from tagtide.transport.inspection import server_time

_DAY = 86400
_LIFETIME, _RECENT = 90 * _DAY, 14 * _DAY
_ENOUGH_AUDITS = 400  # older ones only make the recent ones up to this
_FEWEST_TO_COMPARE = 30
_MOVED = 1.5  # standard errors between the recent and the older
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
    sample = audits + _passed_over(held, verdicts, audits, pooled)

    # A model is too sure of the documents that taught it, so their scores are not the stream's.
    fair = set(learned.pool).isdisjoint(key for key in sample if key not in learned.verdicts)
    stream = _profile(store, model, {*learned.pool, *learned.labels}) if fair else None
    write_measure(store, version.version, Measure([verdicts[k] for k in sample], stream, recent))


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


def _passed_over(
    held: HumanLabels, verdicts: dict[int, Verdict], audits: list[int], pooled: set[int]
) -> list[int]:
    """The pool's labelled documents that the draw would have taken, had they had no label.

    People label the hard ones first, so without these the audits would flatter the model.
    """
    labelled = [key for key, it in held.labels.items() if it.given != AUDIT and key in pooled]
    judged = sorted(verdicts.keys() & labelled)
    times = [held.labels[key].at for key in audits]
    each_draw = len(labelled) / max(len(judged), 1) / max(len(pooled) - len(labelled), 1)
    chances = [min(1, each_draw * sum(t > held.labels[key].at for t in times)) for key in judged]
    # One for each whole chance, in the fingerprints' order: as fair as a lottery, and steadier.
    totals = pairwise(map(round, accumulate(chances, initial=0.0)))
    return [key for key, (before, after) in zip(judged, totals, strict=True) if after > before]


def _profile(store: Server, model: Model, seen: set[int]) -> Profile | None:
    fresh: list[Document] = [each for key, each in read_pool(store).items() if key not in seen]
    if len(fresh) < _PROFILE_SIZES.start:
        return None
    return profile(predict_around(model, fresh[:: len(fresh) // _PROFILE_SIZES.stop + 1])[0])
