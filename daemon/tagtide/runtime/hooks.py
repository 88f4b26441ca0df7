"""Where learning and monitoring attach to the daemon."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from tagtide.chain.model import Model
from tagtide.redis.server import RedisError, describe, is_outage
from tagtide.runtime.log import Occasional
from tagtide.runtime.vitals import Vitals
from tagtide.transport.delivery import Receipt, Tagged


class ModelSource(Protocol):
    def current(self) -> Model | None:
        """The model to serve. Asked after every read, so at least about once a second."""


@dataclass(frozen=True)
class FixedModel:
    model: Model

    def current(self) -> Model:
        return self.model


class WorkerHook:
    """Runs in each worker. Only a server's error in `amend` holds delivery up."""

    def amend(self, tagged: Tagged) -> None:
        """Change the verdicts before they are committed."""

    def committed(self, tagged: Tagged, receipt: Receipt) -> None:
        """See a batch that the server has confirmed."""

    def tick(self) -> None:
        """About once a second: busy, idle or waiting for a model, but not during an outage."""

    def close(self) -> None:
        """The worker is stopping in good order."""


class DaemonHook:
    """Runs in the supervisor, which does nothing else meanwhile, so each call must be brief."""

    def start(self, workers: Sequence[Vitals]) -> None:
        """The model, if there is one, is warm, and the workers have been started."""

    def tick(self) -> None:
        """About once a second, also during an outage."""

    def stopping(self) -> None:
        """The workers have been asked to finish."""

    def close(self) -> None:
        """The workers have ended."""


Hook = TypeVar("Hook", WorkerHook, DaemonHook)


class Hooks(Generic[Hook]):
    def __init__(self, hooks: Sequence[Hook]) -> None:
        self.all: Sequence[Hook] = hooks
        self._occasional = Occasional()

    def tell(self, call: Callable[[Hook], None]) -> bool:
        """Whether all heard. One that meets an outage holds up neither the others nor tagging."""
        heard = True
        for hook in self.all:
            try:
                call(hook)
            except RedisError as error:
                if not is_outage(error):
                    raise
                self._occasional.warning("bookkeeping was put off", cause=describe(error))
                heard = False
        return heard
