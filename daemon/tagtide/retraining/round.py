"""One round, from what is stored to a published model, for the holder of the lease."""

import dataclasses
import time

import msgspec
from msgspec.structs import replace

from tagtide.chain.document import Document
from tagtide.chain.fitted import read
from tagtide.chain.model import Model
from tagtide.chain.probe import check_model
from tagtide.chain.stages import Chain
from tagtide.chain.state import as_saved
from tagtide.corpus.summary import counted
from tagtide.errors import DocumentError
from tagtide.learning.rounds import Incumbent, Outcome, run_round
from tagtide.retraining.carried import (
    Counts,
    find_incumbent,
    label_changes,
    pack_pool,
    store_counts,
)
from tagtide.retraining.chains import recorded_chain
from tagtide.store.blobs import sweep_blobs, write_blob
from tagtide.store.labels import HumanLabels
from tagtide.store.lease import Lease
from tagtide.store.pool import read_pool
from tagtide.store.standing import (
    CandidateScore,
    Inputs,
    Round,
    decode,
    read_standing,
    standing_key,
)
from tagtide.store.versions import Version, get_version, list_versions, publish
from tagtide.transport.inspection import server_time

_HELD = "a rollback holds the live model; `tagtide models release` lets retraining replace it"


def retrain(lease: Lease, keep: int) -> Round:
    """Weigh the candidates, publish the winner if it is new, and record what happened."""
    server, began = lease.server, time.monotonic()
    state = read_standing(server)
    if state.held:
        return _keep(lease, _report(lease, began, _HELD))
    _sweep(lease)  # what a round that was killed while saving left behind
    labels, live = HumanLabels.read(server), get_version(server, state.live)
    inputs, labelled = replace(state.inputs, labels=labels.position), labels.current()
    chain, pool = recorded_chain(inputs.chain), read_pool(server)
    incumbent = find_incumbent(server, live, inputs)
    try:
        changes = label_changes(server, state, labels, labelled)
        outcome = run_round(chain, labelled, pool, incumbent, changes=changes)
    except DocumentError:
        outcome = _run_on_readable(chain, labelled, pool, incumbent)
    store_counts(lease, outcome.counts, inputs)
    model = outcome.model
    version = _stage(lease, outcome, model, live, inputs, len(labelled)) if model else None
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


def _run_on_readable(
    chain: Chain, labelled: list[Document], pool: list[Document], incumbent: Incumbent | None
) -> Outcome:
    """One page that the reader refuses must not fail every round from now on."""
    reader = chain.reader.loaded(as_saved(chain.reader.fit(labelled)))
    refusals: list[DocumentError] = []

    def is_readable(document: Document) -> bool:
        try:
            read(reader, [document])
        except DocumentError as error:
            refusals.append(error)
            return False
        return True

    labelled, pool = list(filter(is_readable, labelled)), list(filter(is_readable, pool))
    outcome = run_round(chain, labelled, pool, incumbent)
    remark = f" (left out {counted(len(refusals), 'document')} that the chain cannot read)"
    return dataclasses.replace(outcome, reason=outcome.reason + remark)


def _report(lease: Lease, began: float, reason: str) -> Round:
    return Round(
        id=lease.token,
        outcome="kept",
        reason=reason,
        model=read_standing(lease.server).live,
        finished_at=server_time(lease.server),
        seconds=round(time.monotonic() - began, 2),
    )


def _keep(lease: Lease, result: Round) -> Round:
    lease.write("HSET", standing_key(lease.server), "last_round", msgspec.json.encode(result))
    return result


def _candidates(outcome: Outcome) -> list[CandidateScore]:
    return msgspec.convert(outcome.scores, list[CandidateScore], from_attributes=True)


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
    pool = pack_pool(outcome.pool)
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
    if counts := read_standing(lease.server).counts:
        blobs.append(decode(counts, Counts).model)
    sweep_blobs(lease, blobs)
