"""Listening, until told to stop."""

import gc
import ipaddress
import secrets
import signal
import socket
import sys
import threading
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from tagtide.chain.model import load
from tagtide.chain.probe import check_model
from tagtide.errors import ConfigError
from tagtide.operations.project import Project
from tagtide.operations.service import Service
from tagtide.operations.tagging import at_precision
from tagtide.runtime.log import log
from tagtide.runtime.settings import Settings
from tagtide.web.access import Tokens
from tagtide.web.app import build_app
from tagtide.web.desk import Desk

_DRAIN_SECONDS = 10
_TURN_SECONDS = 0.001  # that a busy thread may keep a quick request waiting


def serve(project: Project) -> None:
    settings, stopping = project.settings, threading.Event()
    token = settings.token or secrets.token_urlsafe(24)
    with _listen(settings.serve_host, settings.serve_port) as listener:
        address, port = listener.getsockname()[:2]
        is_local = ipaddress.ip_address(address).is_loopback and not settings.allowed_hosts
        tokens = Tokens(token, settings.tag_token, settings.review_token, exposed=not is_local)
        desk = Desk(project, _from_file(settings) if settings.model else None)
        desk.service.look()
        if desk.service.model:
            check_model(desk.service.model)
        name = "localhost" if ipaddress.ip_address(address).is_unspecified else settings.serve_host
        name = f"[{name}]" if ":" in name else name
        app = build_app(desk, tokens, [name, *settings.allowed_hosts])
        threading.Thread(target=desk.keep_up, args=[stopping], daemon=True).start()
        sys.setswitchinterval(_TURN_SECONDS)
        gc.freeze()
        link = f"http://{name}:{port}/"
        log.info("serving the console and the API", url=link)
        print(link if settings.token else f"{link}?token={token}", flush=True)
        # uvicorn raises the signal again once it has drained.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            server_of(app).run([listener])
        stopping.set()


def server_of(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        loop="uvloop",
        http="httptools",
        ws="none",
        lifespan="off",
        access_log=False,  # a link holds the token, and a search may quote a document
        log_level="error",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    return uvicorn.Server(config)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, TypeError) as error:
        cause = getattr(error, "strerror", error)
        raise ConfigError(f"cannot listen on {host}:{port} ({cause}); choose another") from None


def _from_file(settings: Settings) -> Service:
    model, remarks = at_precision(load(settings.model), settings.precision)
    for remark in remarks:
        log.info(remark)
    return Service(model, settings.top, settings.min_score)
