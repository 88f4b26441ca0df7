"""The worker: read, tag, commit, from each of its streams in turn."""

import time
from collections.abc import Callable, Mapping, Sequence

from tagtide.chain.model import Model
from tagtide.chain.probe import check_model
from tagtide.redis.server import RedisError, Server
from tagtide.runtime.hooks import ModelSource, WorkerHook
from tagtide.runtime.log import log
from tagtide.runtime.settings import Settings
from tagtide.runtime.vitals import Activity, Vitals
from tagtide.transport.line import answered
from tagtide.worker.lane import Lane

_TICK_SECONDS = 0.9  # just under an idle read, so that each one is followed by a tick
_MODEL_POLL_SECONDS = 0.25
_BURST_POLL_SECONDS = 0.05


class Worker:
    def __init__(
        self,
        server: Server,
        settings: Settings,
        models: ModelSource,
        hooks: Sequence[WorkerHook] = (),
        vitals: Vitals | None = None,
        condemned: Mapping[str, str] | None = None,
    ) -> None:
        self._settings, self._models = settings, models
        self._vitals, self._condemned = vitals or Vitals(name=b"worker"), condemned or {}
        self._lanes: list[Lane] = []
        self._model: Model | None = None
        self._tick_at = 0.0
        self._stopping = False
        self.add_stream(server, hooks)

    def add_stream(self, server: Server, hooks: Sequence[WorkerHook] = ()) -> None:
        place = f" of stream {len(self._lanes) + 1}" if self._lanes else ""
        self._lanes.append(
            Lane(server, self._settings, hooks, self._vitals, self._condemned, place)
        )

    def run(self) -> None:
        """Work until stopped or, in a burst, until nothing is unread or pending."""
        with self._lanes[0].server.explained():
            while lanes := [
                lane for lane in self._lanes if not self._stopping or lane.consumer.holds_more
            ]:
                self._take_turns(lanes)
                self._tick()
            for lane in self._lanes:
                lane.leave()

    def stop(self) -> None:
        """Finish what is held, then return from `run`. Safe in a signal handler or a thread."""
        self._stopping = True

    def _take_turns(self, lanes: list[Lane]) -> None:
        for lane in lanes:
            if lane.resume_at <= time.monotonic():
                self._try(self._ask, lane)
        asked = {lane.consumer.reads: lane for lane in lanes if lane.consumer.holds_more}
        resumptions = [lane.resume_at for lane in lanes if not lane.consumer.holds_more]
        left = max(min(resumptions, default=float("inf")) - time.monotonic(), 0)
        if not asked:
            time.sleep(min(left, _MODEL_POLL_SECONDS))
            return
        for line in answered([*asked], min(left, _TICK_SECONDS)) if len(lanes) > 1 else asked:
            self._try(self._tag_next_batch, asked[line])

    def _ask(self, lane: Lane) -> None:
        if self._model or self._current_model():
            self._vitals.note(Activity.READING)
            lane.consumer.ask(lane.size.count, wait=not self._settings.burst)
        else:
            self._vitals.note(Activity.WAITING_FOR_MODEL)
            lane.resume_at = time.monotonic() + _MODEL_POLL_SECONDS

    def _tag_next_batch(self, lane: Lane) -> None:
        batch = lane.consumer.read(lane.size.count, ahead=not self._stopping)
        model = self._current_model() or self._model
        lane.is_drained = False
        if batch and model:
            lane.tag_and_commit(model, batch)
        elif self._settings.burst:
            lane.is_drained = lane.consumer.is_drained()
            lane.resume_at = time.monotonic() + _BURST_POLL_SECONDS
            if all(each.is_drained for each in self._lanes):
                self.stop()

    def _try(self, step: Callable[[Lane], None], lane: Lane) -> None:
        began = time.monotonic()
        try:
            step(lane)
        except RedisError as error:
            self._vitals.note(Activity.WAITING_FOR_SERVER)
            lane.recover_from(error)
            if len(self._lanes) > 1:  # a silent server must not take the other streams' time
                lane.resume_at += 2 * (time.monotonic() - began)
            self._vitals.outage = 1
        else:
            has_read = step == self._tag_next_batch and lane.consumer.is_settled
            if lane.is_out and (has_read or self._model is None):
                lane.note_recovery()
                self._vitals.outage = any(each.is_out for each in self._lanes)

    def _current_model(self) -> Model | None:
        model = self._models.current()
        if model is not None and model is not self._model:
            self._vitals.note(Activity.CHECKING_MODEL)
            check_model(model)
            self._model, self._vitals.model = model, model.version.encode()
            self._vitals.note(Activity.READING)
            log.info("serving", model=model.version, labels=len(model.labels))
        return model

    def _tick(self) -> None:
        if time.monotonic() >= self._tick_at:
            self._tick_at = time.monotonic() + _TICK_SECONDS
            for lane in self._lanes:
                if not lane.is_out:
                    lane.hooks.tell(lambda hook: hook.tick())
