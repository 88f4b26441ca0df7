"""Servers that tagtide starts itself: the user's private one, and throwaway ones."""

import fcntl
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from tagtide.errors import ServerError
from tagtide.files import locked, state_folder
from tagtide.redis.keys import Keys
from tagtide.redis.server import Server, connect, once_loaded, reach

_LONGEST_SOCKET_PATH = 100  # bytes; the system's limit is 104 to 108
_PATIENCE_SECONDS = 60
# Nothing is confirmed before it is on disk. When that is full, the server stops instead.
_DURABLE = {"appendonly": "yes", "appendfsync": "always"}


def find_program() -> str | None:
    return shutil.which("redis-server") or shutil.which("valkey-server")


def memory_options(cap: int | None) -> dict[str, str]:
    """By default a quarter of the machine's memory: compacting the file can double its use."""
    cap = cap or os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 4
    return {"maxmemory": str(cap), "auto-aof-rewrite-min-size": str(min(cap, 64 << 20))}


class PrivateServer:
    """A durable server in the user's state folder, which outlives the command that starts it."""

    def __init__(self, memory: int | None = None) -> None:
        self._memory = memory
        self.folder = state_folder().absolute() / "server"
        self.log = self.folder / "server.log"
        self._pid_file = self.folder / "server.pid"
        self._socket_note = self.folder / "socket-path"
        # The server inherits this lock, so no two can ever write the same data.
        self._life_lock = self.folder / "running.lock"

    @property
    def socket(self) -> Path:
        return Path(self._socket_note.read_text())

    @property
    def url(self) -> str:
        return _url(self.socket)

    @property
    def pid(self) -> int:
        return int(self._pid_file.read_text())

    def is_running(self) -> bool:
        if not self.folder.exists():
            return False
        with self._turn():
            return self._is_alive()

    def connect(self, stream: str | Keys) -> Server:
        self.start()
        server = reach(self.url, stream if isinstance(stream, Keys) else Keys(stream))
        server = replace(server, revive=self._restart_if_crashed, private=self.folder)
        # It may have been started by an older release, or with another cap.
        options = _DURABLE | (memory_options(self._memory) if self._memory else {})
        with server.explained():
            once_loaded(server.client.dbsize)
            for option in options.items():
                server.call("CONFIG", "SET", *option)
        return server

    def start(self) -> None:
        """Start it, unless it is running."""
        if not self.folder.exists():
            _require_program()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._turn():
            if not self._is_alive():
                self._launch()

    def stop(self) -> None:
        with self._turn():
            if self._is_alive():
                os.kill(self.pid, signal.SIGTERM)
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while self._is_alive():
                if time.monotonic() > deadline:
                    raise ServerError(f"the private server does not stop; see {self.log}")
                time.sleep(0.02)

    def _restart_if_crashed(self) -> None:
        # A server that was stopped on purpose removes this file.
        if self._pid_file.exists():
            with suppress(ServerError, OSError):
                self.start()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with locked(self.folder / "turn.lock"):
            yield

    def _is_alive(self) -> bool:
        with self._life_lock.open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
            return False

    def _launch(self) -> None:
        program = _require_program()
        path = self._choose_socket()
        if not self._socket_note.exists() or path != self.socket:  # a full disk can still be read
            self._socket_note.write_text(str(path))
        command = _command(program, self.folder, self.socket)
        for name, value in (_DURABLE | memory_options(self._memory)).items():
            command += [f"--{name}", value]
        command += ["--daemonize", "yes", "--pidfile", str(self._pid_file)]
        command += ["--logfile", str(self.log), "--loglevel", "warning"]
        with self._life_lock.open("a") as lock, self.log.open("a") as log:
            fcntl.flock(lock, fcntl.LOCK_EX)
            subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno()],
                umask=0o077,
                check=False,
            )
        while not _answers(self.socket):
            if not self._is_alive():
                last_words = " ".join(self.log.read_text(errors="replace").splitlines()[-1:])
                raise ServerError(f"{program} did not start ({last_words}); see {self.log}")
            time.sleep(0.005)

    def _choose_socket(self) -> Path:
        path = self.folder / "redis.sock"
        if len(os.fsencode(path)) <= _LONGEST_SOCKET_PATH:
            return path
        with suppress(OSError):
            earlier = self.socket.parent.lstat()
            if earlier.st_uid == os.getuid() and not earlier.st_mode & 0o077:
                return self.socket  # running workers still look for it there
        return Path(tempfile.mkdtemp(prefix="tagtide-", dir="/tmp")) / "redis.sock"


@contextmanager
def throwaway_server(stream: str) -> Iterator[Server]:
    """A server that keeps nothing: a real one if one is installed, or else fakeredis."""
    program = find_program()
    if program is None:
        import fakeredis

        yield Server(fakeredis.FakeRedis(protocol=2), Keys(stream), "fakeredis")
        return
    with tempfile.TemporaryDirectory(prefix="tagtide-", dir="/tmp") as folder:
        path = Path(folder) / "redis.sock"
        command = _command(program, Path(folder), path)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, process_group=0) as process:
            try:
                while not _answers(path):
                    if process.poll() is not None:
                        raise ServerError(f"{program} did not start; run it by hand to see why")
                    time.sleep(0.005)
                yield connect(_url(path), stream)
            finally:
                process.kill()


def _require_program() -> str:
    program = find_program()
    if program is None:
        raise ServerError(
            "no server was named, and neither redis-server nor valkey-server is on PATH; "
            "install one (apt install redis-server, brew install redis, or "
            "conda install -c conda-forge redis-server), or name yours with --redis URL"
        )
    return program


def _command(program: str, folder: Path, path: Path) -> list[str]:
    listening = ["--port", "0", "--unixsocket", str(path), "--unixsocketperm", "600"]
    return [program, *listening, "--dir", str(folder), "--save", ""]


def _url(path: Path) -> str:
    return f"unix://{quote(str(path))}"


def _answers(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        try:
            probe.connect(str(path))
            probe.sendall(b"PING\r\n")
            return bool(probe.recv(64))
        except OSError:
            return False
