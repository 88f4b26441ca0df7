"""One round, from what is stored to a published model, for the holder of the lease."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import msgspec
from msgspec.structs import replace

from tagtide.chain.document import EXAMPLE, Document
from tagtide.chain.fitted import read
from tagtide.chain.identity import fingerprints
from tagtide.chain.isolation import isolate
from tagtide.chain.model import Model
from tagtide.chain.probe import check_model
from tagtide.chain.stages import Chain
from tagtide.chain.state import as_saved
from tagtide.corpus.summary import counted
from tagtide.errors import DocumentError, ModelFileError
from tagtide.learning.consulting import Tuition
from tagtide.learning.rounds import Incumbent, Outcome, run_round
from tagtide.learning.syllabus import SURVEYED
from tagtide.redis.server import Server
from tagtide.retraining.chains import recorded_chain
from tagtide.retraining.counts import label_changes, store_counts
from tagtide.retraining.measuring import fairly_labelled, measure
from tagtide.retraining.readiness import fill_pool, is_taught
from tagtide.retraining.teachers import project_tuition, teacher_record, with_remembered
from tagtide.runtime.settings import Settings
from tagtide.store.blobs import write_blob, write_packed
from tagtide.store.erasure import finish_erasure
from tagtide.store.inputs import layout_in_use
from tagtide.store.labels import HumanLabels, read_labels, topic_sizes
from tagtide.store.lease import Lease
from tagtide.store.models import Learned, load_version, taught_pool
from tagtide.store.pool import pool_size, read_pool
from tagtide.store.records import CandidateScore, Inputs, Round, Teaching
from tagtide.store.standing import read_standing
from tagtide.store.topics import read_topics
from tagtide.store.versions import Outcomes, Version, get_version, list_versions, publish, sweep
from tagtide.transport.inspection import server_time

_LONGEST_TROUBLE = 600
_HELD = "a rollback holds the live model, until it is released"


@dataclass
class Retraining:
    lease: Lease
    streams: Sequence[Server]
    settings: Settings
    began: float = field(default_factory=time.monotonic)
    _hurried: bool = field(default=False, init=False)  # a backlog is waiting for a first model

    def run(self) -> Round:
        """Weigh the candidates, publish the winner if it is new, and record what happened."""
        store = self.lease.store
        self._prepare()
        standing = read_standing(store)
        if standing.held:
            return self._keep(self._report(_HELD))
        inputs, live, labels = (
            standing.inputs,
            get_version(store, standing.live),
            read_labels(store),
        )

        if self._hurried:  # so that the next round finds the pool new
            inputs = replace(inputs, pool=0)
        chain = recorded_chain(inputs.chain)
        if self.settings.teacher and (inputs.teacher or chain.teacher):  # for this round only
            inputs = replace(inputs, teacher=teacher_record(self.settings.teacher))
        tuition, trouble = project_tuition(self.lease, inputs.teacher, chain, labels.topics, live)
        outcome, left_out = self._contest(inputs, live, labels, tuition)
        if live and (outcome.model is None or outcome.model.chain != chain.without_teacher()):
            inputs = self._stay_with_chain(live, inputs)
        store_counts(self.lease, outcome.counts, labels, inputs)

        reason = "; ".join([outcome.reason, *left_out])
        result = replace(self._report(reason), candidates=_scores(outcome), inputs=inputs)
        if found := outcome.findings:
            trouble = (trouble or found.trouble)[:_LONGEST_TROUBLE]
            result = replace(result, teaching=Teaching(found.teacher, found.documents, trouble))
        if outcome.model is None:
            self._keep(result)
            if live:
                measure(store, live)
        else:
            version = self._stage(outcome.model, outcome, result, live, labels)
            result = replace(result, outcome="promoted", model=version.version)
            if not publish(self.lease, version, result, standing.live, self.settings.models_kept):
                result = self._keep(self._report(_HELD))
        sweep(self.lease)
        return result

    def _prepare(self) -> None:
        store = self.lease.store
        standing = read_standing(store)
        if standing.forgetting:
            finish_erasure(self.lease, self.streams, layout_in_use(store, self.settings.layout))
        sweep(self.lease)
        if live := get_version(store, standing.live):
            if self.settings.burst and is_taught(live):
                fill_pool(self.streams, self.settings)
            return
        needs_all = (
            standing.teacher or read_topics(store).declared_leaves() or len(topic_sizes(store)) < 2
        )
        had_none = not pool_size(store)
        fill_pool(self.streams, self.settings, glance=not needs_all)
        self._hurried = had_none and not needs_all and bool(pool_size(store))

    def _contest(
        self, inputs: Inputs, live: Version | None, labels: HumanLabels, tuition: Tuition | None
    ) -> tuple[Outcome, list[str]]:
        """With remarks on what was left out. One unreadable page must not fail every round."""
        store, chain = self.lease.store, recorded_chain(inputs.chain)
        pooled, incumbent = read_pool(store), _incumbent(store, live, inputs)
        labelled = fairly_labelled(labels, pooled)
        earlier = [each for each in incumbent.pool if each.given != SURVEYED] if incumbent else []
        pool = with_remembered(self.lease, pooled, earlier)
        run = partial(
            run_round,
            chain,
            declared=_declared(labels),
            force=self.settings.force,
            tuition=tuition,
            hurried=self._hurried,
        )
        remarks = [f"{counted(len(labels.missing), 'label')} left out, as the text is missing"]
        remarks *= bool(labels.missing)
        with suppress(DocumentError):
            changes = label_changes(store, labels, inputs)
            return run(labelled, pool, incumbent, changes=changes), remarks
        readable = _readable(chain, labelled), _readable(chain, pool)
        refused = len(labelled) + len(pool) - sum(map(len, readable))
        remarks.append(f"left out {counted(refused, 'document')} that the chain cannot read")
        return run(*readable, incumbent), remarks

    def _stay_with_chain(self, live: Version, inputs: Inputs) -> Inputs:
        """A new chain that lost to the live one does not become the project's."""
        if live.inputs.chain != inputs.chain:
            self.lease.swap("chain", inputs.chain, live.inputs.chain)
        return replace(inputs, chain=live.inputs.chain)

    def _stage(
        self,
        model: Model,
        outcome: Outcome,
        result: Round,
        live: Version | None,
        labels: HumanLabels,
    ) -> Version:
        """Write all that a version refers to, and measure it, before any worker sees it."""
        lease, data = self.lease, model.to_bytes()
        check_model(Model.from_bytes(data))  # as the workers will load it
        positions = {key: label.position for key, label in labels.labels.items()}
        learned = Learned(positions, fingerprints(outcome.pool).tolist(), outcome.verdicts)
        found, number = outcome.findings, labels.topics.ensure
        previous = live.version if live else ""
        version = Version(
            version=model.version,
            number=max((old.number for old in list_versions(lease.store)), default=0) + 1,
            replaced=live.replaced if live and previous == model.version else previous,
            published_at=server_time(lease.store),
            chain=model.chain.name,
            recipe=outcome.recipe,
            held_out=outcome.held_out,
            reason=result.reason,
            candidates=result.candidates,
            topics=model.labels,
            topic_ids=list(map(number, model.labels)),
            withheld=list(map(number, outcome.withheld)),
            scarce=list(map(number, found.scarce)) if found else [],
            keywords={number(name): more for name, more in found.keywords.items()} if found else {},
            human_labels=len(positions),
            unlabeled=len(outcome.pool),
            inputs=result.inputs,
            model=write_blob(lease, data),
            pool=write_packed(lease, list(outcome.pool)),
            learned=write_packed(lease, learned),
            outcomes=write_packed(lease, _outcomes(outcome, labels)),
        )
        measure(lease.store, version, model)
        return version

    def _report(self, reason: str) -> Round:
        return Round(
            id=self.lease.token,
            outcome="kept",
            reason=reason,
            model=read_standing(self.lease.store).live,
            finished_at=server_time(self.lease.store),
            seconds=round(time.monotonic() - self.began, 2),
        )

    def _keep(self, result: Round) -> Round:
        self.lease.record("last_round", msgspec.json.encode(result))
        return result


def _incumbent(store: Server, live: Version | None, inputs: Inputs) -> Incumbent | None:
    """None if the live model is damaged or its plugins are gone, so that it must be replaced."""
    if live:
        with suppress(ModelFileError):
            model, pool = load_version(store, live), taught_pool(store, live)
            up_to_date = replace(live.inputs, chain=inputs.chain).teach_alike(inputs)
            rival = recorded_chain(live.inputs.chain) if live.inputs.chain != inputs.chain else None
            return Incumbent(live.recipe, pool, up_to_date, rival, model.decision.none_share)
    return None


def _declared(labels: HumanLabels) -> set[str]:
    """The topics that someone meant, as one that only feedback names may be a slip."""
    topics = labels.topics
    examples = (each for each in labels.documents.values() if each.given == EXAMPLE)
    listed = {topics.path(number) for number in topics if topics.records[number].declared}
    return listed | {topic for example in examples for topic in example.topics}


def _readable(chain: Chain, documents: list[Document]) -> list[Document]:
    reader = chain.reader.loaded(as_saved(chain.reader.fit(documents)))
    refused: dict[int, str] = {}
    rows = range(len(documents))
    isolate(lambda part: len(read(reader, documents[part.start : part.stop])), rows, refused)
    return [document for row, document in enumerate(documents) if row not in refused]


def _scores(outcome: Outcome) -> list[CandidateScore]:
    return [CandidateScore(s.recipe, s.incumbent, s.held_out, s.error) for s in outcome.scores]


def _outcomes(outcome: Outcome, labels: HumanLabels) -> Outcomes:
    pairs = Counter((labels.labels[key].topics, it.answer) for key, it in outcome.verdicts.items())
    number = labels.topics.ensure
    return [(said, tuple(map(number, answer)), times) for (said, answer), times in pairs.items()]
