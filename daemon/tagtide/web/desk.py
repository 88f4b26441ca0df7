"""What the server keeps from one request to the next."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

from tagtide.chain.model import Model
from tagtide.errors import ServerError, TagtideError
from tagtide.operations.labels import LabelIndex
from tagtide.operations.project import Project
from tagtide.operations.review import Deck
from tagtide.operations.service import LiveService, Service
from tagtide.operations.topic_list import TopicInfo, list_topics
from tagtide.web.batching import Batcher
from tagtide.web.failures import refusal_for
from tagtide.web.jobs import Jobs

_UPKEEP_SECONDS = 2.0
_REST = 5  # times as long as the upkeep took


class Desk:
    """With a `service` of one model, the project is never reached."""

    def __init__(self, project: Project, service: Service | None = None) -> None:
        self.project, self.service = project, service or LiveService(project)
        self.name = project.name if self.service.is_live else ""
        self.batcher, self.jobs = Batcher(self.service), Jobs()
        self.has_new_audits = False
        self.last_topics: list[TopicInfo] | None = None

    @cached_property
    def labels(self) -> LabelIndex:
        return LabelIndex(self.project)

    @cached_property
    def deck(self) -> Deck:
        return Deck(self.project)

    def model(self) -> Model | None:
        return self.deck.model() if self.service.is_live else self.service.model

    def explained(self, function: Callable[..., Any], values: dict[str, Any]) -> Any:
        """Call it. A failure of the store becomes one message."""
        if not self.service.is_live:
            return function(**values)
        try:
            with self.project.store.explained():
                return function(**values)
        except ServerError:
            self.project.store.revive()
            raise
        finally:
            self.batcher.outdate()

    def keep_up(self, stopping: threading.Event) -> None:
        """Do ahead of time what a page would have to wait for, and measure the new audits."""
        rest = 0.0
        while self.service.is_live and not stopping.wait(rest):
            began = time.thread_time()
            try:
                with suppress(TagtideError), self.project.store.explained():
                    self._keep_up()
            except Exception as error:
                refusal_for(error)  # which logs it
            rest = max(_UPKEEP_SECONDS, _REST * (time.thread_time() - began))

    def _keep_up(self) -> None:
        if self.has_new_audits:
            self.has_new_audits = False
            try:
                self.deck.measure()
            except BaseException:
                self.has_new_audits = True
                raise
        self.labels.prepare()
        list_topics(self.project)
        self.deck.model()
