"""Shows the daemon to systemd, Prometheus and `status`, and keeps its streams trimmed."""

from collections.abc import Callable, Sequence
from functools import cache
from http import HTTPStatus

from tagtide.broker.retention import check_may_trim
from tagtide.broker.server import Server
from tagtide.errors import TagtideError
from tagtide.service.endpoint import listen
from tagtide.service.forking import no_fork
from tagtide.service.health import State, count_running, daemon_state
from tagtide.service.hooks import DaemonHook
from tagtide.service.housekeeping import Housekeeper
from tagtide.service.log import Occasional, log
from tagtide.service.settings import Settings
from tagtide.service.status import Status, gather_status, retention_of
from tagtide.service.systemd import Systemd
from tagtide.service.vitals import Vitals


class Monitoring(DaemonHook):
    def __init__(self, server: Server, settings: Settings) -> None:
        """Whatever can be refused is refused here, before any entry is read."""
        self._server, self._settings = server, settings
        self._retention = retention_of(settings, server.keys)
        check_may_trim(server, self._retention)
        self._systemd = Systemd()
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
        self._systemd.ready()

    def tick(self) -> None:
        self._systemd.feed_watchdog()
        running = f"{count_running(self._workers)} of {len(self._workers)} workers"
        self._systemd.show(f"{daemon_state(self._workers)} ({running})")

    def stopping(self) -> None:
        self._systemd.stopping()

    def close(self) -> None:
        if self._housekeeper:
            self._housekeeper.stop()

    def _health(self) -> tuple[HTTPStatus, bytes]:
        state = daemon_state(self._workers)
        status = HTTPStatus.OK if state.is_healthy else HTTPStatus.SERVICE_UNAVAILABLE
        return status, f"{state}\n".encode()

    def _metrics(self) -> tuple[HTTPStatus, bytes]:
        return HTTPStatus.OK, _renderer()(self._settings.stream, self._workers, self._status())

    def _status(self) -> Status | None:
        # A scrape that waited for a silent server would time out, and hide the cause.
        if daemon_state(self._workers) == State.WAITING_FOR_SERVER:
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
        from tagtide.service.metrics import render_metrics

    return render_metrics
