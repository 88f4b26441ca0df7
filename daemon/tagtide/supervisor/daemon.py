"""`tagtide run`: puts the daemon together, and starts it."""

import faulthandler
from collections.abc import Mapping
from pathlib import Path

from tagtide.chain.model import load
from tagtide.chain.probe import check_model
from tagtide.monitoring.monitoring import Monitoring
from tagtide.redis.server import Server
from tagtide.retraining.schedule import Schedule
from tagtide.runtime.hooks import DaemonHook, FixedModel, ModelSource, WorkerHook
from tagtide.runtime.log import configure_logging, log
from tagtide.runtime.settings import Settings
from tagtide.runtime.vitals import Vitals
from tagtide.supervisor.supervisor import CHECK_PATIENCE, Supervisor
from tagtide.supervisor.systemd import Systemd
from tagtide.transport.consumer import join_group
from tagtide.transport.permissions import check_worker_permissions
from tagtide.worker.latency import Stopwatch
from tagtide.worker.serving import LiveModel, learning_hooks
from tagtide.worker.worker import Worker


def run_daemon(settings: Settings) -> None:
    configure_logging(settings.log_level, settings.log_format)
    fixed = FixedModel(load(Path(settings.model))) if settings.model else None
    if fixed and settings.chain:
        log.warning("the chain is ignored, since a model file is served and never retrained")
    server = settings.connect()
    with server.explained():
        check_worker_permissions(server)
        models = fixed or LiveModel(server)
        hooks = _daemon_hooks(server, settings)
        join_group(server, at_end=settings.start == "end")
        _warm_up(models, settings)
        log.info("started", server=server.address, stream=settings.stream, workers=settings.workers)

        def make_worker(vitals: Vitals, condemned: Mapping[str, str]) -> Worker:
            attached = _worker_hooks(server, settings, vitals)
            return Worker(server, settings, models, attached, vitals, condemned)

        Supervisor(settings, make_worker, hooks).run()


def _daemon_hooks(server: Server, settings: Settings) -> list[DaemonHook]:
    hooks: list[DaemonHook] = [Monitoring(server, settings), Systemd()]
    if not settings.model:
        schedule = Schedule(server, settings)
        schedule.prepare()
        hooks.append(schedule)
    return hooks


def _worker_hooks(server: Server, settings: Settings, vitals: Vitals) -> list[WorkerHook]:
    """Called in each worker's own process."""
    hooks: list[WorkerHook] = [Stopwatch(server, vitals)]
    if not settings.model:
        hooks += learning_hooks(server, settings)
    return hooks


def _warm_up(models: ModelSource, settings: Settings) -> None:
    """Once, before forking. A plugin that crashes or hangs even here shows where it did."""
    if model := models.current():
        faulthandler.enable()
        faulthandler.dump_traceback_later(settings.tag_timeout * CHECK_PATIENCE, exit=True)
        try:
            check_model(model)
        finally:
            faulthandler.cancel_dump_traceback_later()
            faulthandler.disable()  # the supervisor reports a worker's crash, in the log's format
