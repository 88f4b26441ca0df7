import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import distribution
from pathlib import Path

import pytest
import redis


class Site(ThreadingHTTPServer):
    """`pages` maps a path to its bytes, or to a function that answers the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.requests = {}, []

    def serve(self, path, page):
        self.pages[path] = page.encode() if isinstance(page, str) else page
        return f"http://127.0.0.1:{self.server_port}{path}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        page = self.server.pages.get(self.path)
        with suppress(ConnectionError):
            if callable(page):
                page(self)
            else:
                self.answer(404 if page is None else 200, page or b"")

    def answer(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in {"Content-Type": "text/xml", **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    return wait


@pytest.fixture(scope="session")
def redis_url(wait_until):
    program = shutil.which("redis-server") or shutil.which("valkey-server")
    assert program, "these tests need redis-server or valkey-server on PATH"
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
        command = [program, "--port", "0", "--unixsocket", f"{folder}/socket", "--save", ""]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
            try:
                wait_until(lambda: Path(folder, "socket").exists())
                yield f"unix://{folder}/socket"
            finally:
                server.kill()


@pytest.fixture
def client(redis_url):
    with redis.Redis.from_url(redis_url, decode_responses=True, protocol=2) as client:
        client.flushall()
        yield client


@pytest.fixture
def start(redis_url, client):
    """Starts the installed command, and ends it after the test."""
    package = distribution("tagtide-feeds")
    (entry_point,) = package.entry_points.select(group="console_scripts", name="tagtide-feeds")
    program = f"from {entry_point.module} import {entry_point.attr} as main; main()"
    started = []

    def run(*arguments, **variables):
        command = [sys.executable, "-c", program, "--redis", redis_url, "--stream", "news"]
        started.append(
            subprocess.Popen(
                [*command, *arguments],
                stderr=subprocess.PIPE,
                env=os.environ | variables,
                text=True,
            )
        )
        return started[-1]

    yield run
    for process in started:
        with process:
            process.kill()
