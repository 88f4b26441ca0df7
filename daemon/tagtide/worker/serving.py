"""A worker's part in learning: the live model, and the hooks around each batch."""

import time

from tagtide.chain.model import Model
from tagtide.errors import ModelFileError
from tagtide.redis.server import Server
from tagtide.runtime.hooks import WorkerHook
from tagtide.runtime.log import log
from tagtide.runtime.settings import Settings
from tagtide.store.pool import Bounds
from tagtide.store.standing import read_standing
from tagtide.store.versions import Version, get_version, model_bytes
from tagtide.worker.corrections import Corrections
from tagtide.worker.sampling import PoolKeeper, TrafficCounter

_POLL_SECONDS = 0.25
_RETRY_SECONDS = 30.0


def learning_hooks(server: Server, settings: Settings) -> list[WorkerHook]:
    return [
        Corrections(server, settings.layout),
        PoolKeeper(server, Bounds(settings.pool_size, settings.pool_bytes)),
        TrafficCounter(server),
    ]


def load_version(server: Server, version: Version) -> Model:
    data = model_bytes(server, version)
    try:
        return Model.from_bytes(data)
    except ModelFileError as error:
        raise ModelFileError(f"cannot open the model {version.version}: {error}") from None


class LiveModel:
    """Follows the live version. Whatever becomes of the store, it keeps the model that it has."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._model: Model | None = None
        self._poll_at = 0.0
        self._refused, self._retry_at = "", 0.0

    def current(self) -> Model | None:
        if time.monotonic() >= self._poll_at:
            self._follow(read_standing(self._server).live)
            self._poll_at = time.monotonic() + _POLL_SECONDS
        return self._model

    def _follow(self, live: str) -> None:
        serving = self._model.version if self._model else ""
        if live == serving or (live == self._refused and time.monotonic() < self._retry_at):
            return
        try:
            if not (version := get_version(self._server, live)):
                raise ModelFileError("the server no longer has a live model")
            self._model = load_version(self._server, version)
        except ModelFileError as error:
            if self._model is None:
                raise
            if live != self._refused or not self._retry_at:
                log.warning("keeping the model in memory", model=serving, cause=str(error))
            self._refused, self._retry_at = live, time.monotonic() + _RETRY_SECONDS
