"""One round, from what is stored to a published model, for the holder of the lease."""

import time
import zlib
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from tagtide.broker.inspection import server_time
from tagtide.broker.server import Server
from tagtide.broker.store.blobs import Blob, read_blob, sweep_blobs, write_blob
from tagtide.broker.store.labels import HumanLabels
from tagtide.broker.store.lease import Lease
from tagtide.broker.store.pool import read_pool
from tagtide.broker.store.state import (
    Candidate,
    Inputs,
    Round,
    State,
    decode,
    read_state,
    state_key,
)
from tagtide.broker.store.versions import Version, get_version, list_versions, publish
from tagtide.chain.document import Document
from tagtide.chain.model import Model
from tagtide.errors import ModelFileError
from tagtide.learning.rounds import Incumbent, Outcome, run_round
from tagtide.learning.updating import Changes
from tagtide.service.live.chains import recorded_chain
from tagtide.service.tagger import check_model

_HELD = "a rollback holds the live model; `tagtide models release` lets retraining replace it"


class Counts(msgspec.Struct, frozen=True):
    """A model of the human labels alone, which the next round updates with what has changed."""

    model: Blob
    inputs: Inputs


def retrain(lease: Lease, keep: int) -> Round:
    """Weigh the candidates, publish the winner if it is new, and record what happened."""
    server, began = lease.server, time.monotonic()
    state = read_state(server)
    if state.held:
        return _keep(lease, _report(lease, began, _HELD))
    _sweep(lease)  # what a round that was killed while saving left behind
    labels, live = HumanLabels.read(server), get_version(server, state.live)
    inputs, labelled = replace(state.inputs, labels=labels.position), labels.current()
    outcome = run_round(
        recorded_chain(inputs.chain),
        labelled,
        read_pool(server),
        _incumbent(server, live, inputs),
        changes=_changes(server, state, labels, labelled),
    )
    _store_counts(lease, outcome.counts, inputs)
    version = outcome.model and _stage(lease, outcome, outcome.model, live, inputs, len(labelled))
    result = _report(lease, began, outcome.reason)
    result = replace(result, candidates=_candidates(outcome), inputs=inputs)
    if version is None:
        _keep(lease, result)
    else:
        result = replace(result, outcome="promoted", model=version.version)
        if not publish(lease, version, result, state.live, keep):
            result = _keep(lease, _report(lease, began, _HELD))
    _sweep(lease)
    return result


def _report(lease: Lease, began: float, reason: str) -> Round:
    return Round(
        id=lease.token,
        outcome="kept",
        reason=reason,
        model=read_state(lease.server).live,
        finished_at=server_time(lease.server),
        seconds=round(time.monotonic() - began, 2),
    )


def _keep(lease: Lease, result: Round) -> Round:
    lease.write("HSET", state_key(lease.server), "last_round", msgspec.json.encode(result))
    return result


def _candidates(outcome: Outcome) -> list[Candidate]:
    return msgspec.convert(outcome.scores, list[Candidate], from_attributes=True)


def _incumbent(server: Server, live: Version | None, inputs: Inputs) -> Incumbent | None:
    """None if the chain has changed, or if the live model is damaged and so must be replaced."""
    if live and live.inputs.chain == inputs.chain:
        with suppress(ModelFileError):
            read_blob(server, live.model)
            pool = decode(zlib.decompress(read_blob(server, live.pool)), list[Document])
            return Incumbent(live.recipe, pool, up_to_date=live.inputs.labels == inputs.labels)
    return None


def _changes(
    server: Server, state: State, labels: HumanLabels, now: list[Document]
) -> Changes | None:
    """None has the round count from scratch."""
    counts = decode(state.counts, Counts) if state.counts else None
    if not counts or counts.inputs.chain != state.inputs.chain:
        return None
    if (before := labels.as_of(counts.inputs.labels)) is None:
        return None
    try:
        model = Model.from_bytes(read_blob(server, counts.model))
    except ModelFileError:
        return None
    return Changes(model, added=_without(now, before), withdrawn=_without(before, now))


def _without(documents: list[Document], others: list[Document]) -> list[Document]:
    excluded = set(others)
    return [document for document in documents if document not in excluded]


def _store_counts(lease: Lease, model: Model | None, inputs: Inputs) -> None:
    counts = model and msgspec.json.encode(Counts(write_blob(lease, model.to_bytes()), inputs))
    lease.write("HSET", state_key(lease.server), "counts", counts or "")


def _stage(
    lease: Lease,
    outcome: Outcome,
    model: Model,
    live: Version | None,
    inputs: Inputs,
    human_labels: int,
) -> Version:
    data = model.to_bytes()
    check_model(Model.from_bytes(data))  # as the workers will load it
    pool = zlib.compress(msgspec.json.encode(list(outcome.pool)), 1)
    model_blob, pool_blob = write_blob(lease, data), write_blob(lease, pool)
    previous = "" if live is None else live.version
    return Version(
        version=model.version,
        number=max((old.number for old in list_versions(lease.server)), default=0) + 1,
        replaced=live.replaced if live and previous == model.version else previous,
        published_at=server_time(lease.server),
        chain=model.chain.name,
        recipe=outcome.recipe,
        accuracy=outcome.accuracy,
        reason=outcome.reason,
        candidates=_candidates(outcome),
        topics=model.labels,
        human_labels=human_labels,
        unlabeled=len(outcome.pool),
        inputs=inputs,
        model=model_blob,
        pool=pool_blob,
    )


def _sweep(lease: Lease) -> None:
    blobs = [blob for each in list_versions(lease.server) for blob in (each.model, each.pool)]
    if counts := read_state(lease.server).counts:
        blobs.append(decode(counts, Counts).model)
    sweep_blobs(lease, blobs)
