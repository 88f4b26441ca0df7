"""Shows the daemon to Prometheus and `status`, and keeps its streams trimmed."""

from collections.abc import Callable, Sequence
from functools import cache
from http import HTTPStatus

from tagtide.errors import TagtideError
from tagtide.monitoring.endpoint import listen
from tagtide.monitoring.health import Health, daemon_health
from tagtide.monitoring.housekeeping import Housekeeper
from tagtide.monitoring.status import Status, gather_status, retention_of
from tagtide.redis.server import Server
from tagtide.runtime.forking import no_fork
from tagtide.runtime.hooks import DaemonHook
from tagtide.runtime.log import Occasional, log
from tagtide.runtime.settings import Settings
from tagtide.runtime.vitals import Vitals
from tagtide.store.retention import check_may_trim


class Monitoring(DaemonHook):
    def __init__(self, server: Server, settings: Settings) -> None:
        """Whatever can be refused is refused here, before any entry is read."""
        self._server, self._settings = server, settings
        self._retention = retention_of(settings, server.keys)
        check_may_trim(server, self._retention)
        self._occasional = Occasional()
        self._workers: Sequence[Vitals] = ()
        self._housekeeper: Housekeeper | None = None
        self._endpoint = listen(str(settings.metrics))
        if self._endpoint:
            self._endpoint.serve({"/metrics": self._metrics, "/health": self._health})

    def start(self, workers: Sequence[Vitals]) -> None:
        self._workers, url = workers, None
        if self._endpoint:
            url = f"{self._endpoint.url}/metrics"
            log.info("listening", metrics=url, health=f"{self._endpoint.url}/health")
        self._housekeeper = Housekeeper(self._server, workers, self._retention, url)

    def close(self) -> None:
        if self._housekeeper:
            self._housekeeper.stop()

    def _health(self) -> tuple[HTTPStatus, bytes]:
        state = daemon_health(self._workers)
        status = HTTPStatus.OK if state.is_healthy else HTTPStatus.SERVICE_UNAVAILABLE
        return status, f"{state}\n".encode()

    def _metrics(self) -> tuple[HTTPStatus, bytes]:
        return HTTPStatus.OK, _renderer()(self._settings.stream, self._workers, self._status())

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
def _renderer() -> Callable[[str, Sequence[Vitals], Status | None], bytes]:
    """Imported at the first scrape, to spare start-up."""
    with no_fork:
        from tagtide.monitoring.metrics import render_metrics

    return render_metrics
