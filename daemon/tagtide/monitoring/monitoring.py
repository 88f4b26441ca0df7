"""Shows the daemon to Prometheus and `status`, and keeps its streams trimmed."""

from collections.abc import Callable, Sequence
from functools import cache
from http import HTTPStatus

from tagtide.errors import TagtideError
from tagtide.monitoring.endpoint import listen
from tagtide.monitoring.health import Health, daemon_health, describe_health
from tagtide.monitoring.housekeeping import Housekeeper
from tagtide.monitoring.status import Status, gather_status, retention_of
from tagtide.redis.keys import Keys
from tagtide.redis.server import Server
from tagtide.runtime.forking import no_fork
from tagtide.runtime.hooks import DaemonHook
from tagtide.runtime.log import Occasional, log
from tagtide.runtime.settings import Settings
from tagtide.runtime.vitals import Vitals
from tagtide.transport.trimming import check_may_trim


class Monitoring(DaemonHook):
    def __init__(
        self, name: str, servers: Sequence[Server], settings: Settings, model: str
    ) -> None:
        """`model` is the version of the file that is served, if one is."""
        self._server, self._settings = servers[0], settings
        self._keys = [server.keys for server in servers]
        streams = [(server, retention_of(settings, server.keys)) for server in servers]
        for server, retention in streams:
            for key in retention:
                check_may_trim(server, key)
        self._occasional = Occasional()
        self._workers: Sequence[Vitals] = ()
        self._endpoint = listen(str(settings.metrics))
        if self._endpoint:
            self._endpoint.serve({"/metrics": self._metrics, "/health": self._health})
        url = f"{self._endpoint.url}/metrics" if self._endpoint else None
        manner = settings.manner | {"model": model or "the live one"}
        self._housekeeper = Housekeeper(name, streams, manner, url)

    def join(self) -> None:
        """Take a place among the streams' daemons, or be refused, before anything is changed."""
        self._housekeeper.start(beside_any=self._settings.rolling)

    def start(self, workers: Sequence[Vitals]) -> None:
        self._workers = self._housekeeper.workers = workers
        if self._endpoint:
            url = self._endpoint.url
            log.info("listening", metrics=f"{url}/metrics", health=f"{url}/health")

    def close(self) -> None:
        self._housekeeper.stop()

    def _health(self) -> tuple[HTTPStatus, bytes]:
        state = daemon_health(self._workers)
        status = HTTPStatus.OK if state.is_healthy else HTTPStatus.SERVICE_UNAVAILABLE
        return status, f"{describe_health(self._workers)}\n".encode()

    def _metrics(self) -> tuple[HTTPStatus, bytes]:
        return HTTPStatus.OK, _renderer()(self._keys, self._workers, self._status())

    def _status(self) -> Status | None:
        # A scrape that waited for a silent server would time out, and hide the cause.
        if daemon_health(self._workers) == Health.WAITING_FOR_SERVER:
            return None
        with no_fork:
            try:
                with self._server.explained():
                    return gather_status(self._server, self._settings)
            except TagtideError as error:
                self._occasional.warning("some metrics are missing", cause=str(error))
                return None


@cache
def _renderer() -> Callable[[Sequence[Keys], Sequence[Vitals], Status | None], bytes]:
    """Imported at the first scrape, to spare start-up."""
    with no_fork:
        from tagtide.monitoring.metrics import render_metrics

    return render_metrics
