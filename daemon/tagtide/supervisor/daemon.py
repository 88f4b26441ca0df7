"""`tagtide run`: puts the daemon together, and starts it."""

import faulthandler
import os
import secrets
import socket
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial

from tagtide.chain.outputs import output_columns
from tagtide.chain.probe import check_model
from tagtide.monitoring.monitoring import Monitoring
from tagtide.redis.server import Server
from tagtide.retraining.schedule import Schedule
from tagtide.runtime.hooks import DaemonHook, ModelSource, WorkerHook
from tagtide.runtime.log import configure_logging, log
from tagtide.runtime.settings import Settings
from tagtide.runtime.vitals import Vitals
from tagtide.supervisor.supervisor import CHECK_PATIENCE, Supervisor
from tagtide.supervisor.systemd import Systemd
from tagtide.transport.consumer import join_group
from tagtide.transport.permissions import check_worker_permissions
from tagtide.worker.corrections import Corrections
from tagtide.worker.fixed import fixed_model
from tagtide.worker.latency import Stopwatch
from tagtide.worker.room import RoomKeeper
from tagtide.worker.serving import LiveModel, learning_hooks
from tagtide.worker.worker import Worker


def run_daemon(settings: Settings) -> None:
    configure_logging(settings.log_level, settings.log_format)
    fixed = fixed_model(settings) if settings.model else None
    if fixed and (settings.chain or settings.teacher):
        ignored = "chain" if settings.chain else "teacher"
        log.warning(f"the {ignored} is ignored, since a model file is served and never retrained")
    if settings.redis and settings.server_memory:
        log.warning("server_memory is ignored: it caps the private server, and yours is used")
    servers = settings.connect_all()
    server = servers[0]
    # Containers often share a host name and a process ID.
    name = f"{socket.gethostname()[:64]}-{os.getpid()}-{secrets.token_hex(2)}"
    with server.explained():
        for each in servers:
            check_worker_permissions(each)
        models = fixed or LiveModel(server, settings)
        monitoring = Monitoring(name, servers, settings, fixed.model.version if fixed else "")
        with closing(monitoring):
            monitoring.join()
            hooks: list[DaemonHook] = [monitoring, Systemd()]
            if not fixed:
                hooks.append(schedule := Schedule(server, settings))
                schedule.prepare()
            for each in servers:
                _join(each, settings.start)
            _warm_up(models, settings)
            streams = ", ".join(each.keys.input for each in servers)
            log.info("started", server=server.address, stream=streams, workers=settings.workers)
            make_worker = partial(_worker, servers, settings, models)
            Supervisor(name, settings, make_worker, hooks).run()


def _join(server: Server, start: str | None) -> None:
    if not join_group(server, at_end=start == "end") and start:
        log.warning(
            f"--start {start} has no effect: the group {server.keys.group} has a place in "
            f"{server.keys.input} already, and goes on from there, to tag each entry once. "
            "`tagtide retag` tags the kept input again, and another --project starts afresh"
        )


def _worker(
    servers: Sequence[Server],
    settings: Settings,
    models: ModelSource,
    vitals: Vitals,
    condemned: Mapping[str, str],
) -> Worker:
    """Made in its own process. Its streams share the hooks that concern the whole project."""
    first, *others = servers
    learning = [] if settings.model else learning_hooks(first, settings)
    room: list[WorkerHook] = [RoomKeeper(first)] if first.private else []
    hooks = [Stopwatch(first, vitals), *room, *learning]
    worker = Worker(first, settings, models, hooks, vitals, condemned)
    for other in others:
        learning = [
            Corrections(other, settings.layout) if isinstance(hook, Corrections) else hook
            for hook in learning
        ]
        worker.add_stream(other, [Stopwatch(other, vitals), *room, *learning])
    return worker


def _warm_up(models: ModelSource, settings: Settings) -> None:
    """Once, before forking. A plugin that crashes or hangs even here shows where it did."""
    output_columns([], [])  # a plugin's field may have a name that is taken
    if model := models.current():
        faulthandler.enable()
        faulthandler.dump_traceback_later(settings.tag_timeout * CHECK_PATIENCE, exit=True)
        try:
            check_model(model)
        finally:
            faulthandler.cancel_dump_traceback_later()
            faulthandler.disable()  # the supervisor reports a worker's crash, in the log's format
