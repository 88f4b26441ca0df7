"""The HTTP server for /metrics and /health."""

import os
import re
import socket
import socketserver
import sys
import threading
from collections.abc import Callable, Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

from tagtide.errors import ConfigError
from tagtide.runtime.log import log

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8433

Responder = Callable[[], tuple[HTTPStatus, bytes]]

_HOST = r"\[(?P<v6>[\w:.%]+)\]|(?P<host>[\w-]+(?:\.[\w-]+)*)"
_ADDRESS = re.compile(rf"(?:(?:{_HOST})?:)?(?P<port>\d{{1,5}})", re.ASCII)


class MetricsServer(socketserver.ThreadingTCPServer):
    """Not http.server's own class, which looks its name up in DNS before it listens."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, host: str, port: int) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Request)
        self.pages: Mapping[str, Responder] = {}
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self.server_address[1]}"
        os.register_at_fork(after_in_child=self.socket.close)

    def serve(self, pages: Mapping[str, Responder]) -> None:
        """In the background, until the process ends."""
        self.pages = pages
        threading.Thread(target=self.serve_forever, args=(3600,), daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # a client that hung up is not news
            super().handle_error(request, client_address)


def address_of(setting: str) -> tuple[str, int]:
    address = _ADDRESS.fullmatch(setting or str(DEFAULT_PORT))
    if not address or int(address["port"]) > 65535:
        raise ConfigError(
            "the setting `metrics` must be PORT, HOST:PORT or off, as in 0.0.0.0:8433"
        )
    return address["v6"] or address["host"] or LOOPBACK, int(address["port"])


def listen(setting: str) -> MetricsServer | None:
    """Where the `metrics` setting says."""
    try:
        return None if setting == "off" else MetricsServer(*address_of(setting))
    except OSError as error:
        if setting:
            raise ConfigError(
                f"cannot serve metrics on {setting}: {error.strerror}; "
                "give --metrics another address, or off"
            ) from None
    # A second daemon must start with no setting, and nothing scrapes it yet.
    log.warning(f"port {DEFAULT_PORT} is taken, so metrics move to a free one; set `metrics`")
    return listen("0")


class _Request(BaseHTTPRequestHandler):
    server: MetricsServer
    timeout = 10

    def do_GET(self) -> None:
        self.wfile.write(self._send_head())

    def do_HEAD(self) -> None:
        self._send_head()

    def _send_head(self) -> bytes:
        page = self.server.pages.get(self.path.partition("?")[0])
        status, body = page() if page else (HTTPStatus.NOT_FOUND, b"try /metrics or /health\n")
        self.send_response_only(status)
        self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not worth a line in the log."""
