"""One stream's place on a server: the client, the keys, and what its errors mean."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import redis
from redis.exceptions import AuthenticationError, BusyLoadingError, NoPermissionError, ReadOnlyError
from redis.exceptions import RedisError as RedisError
from redis.exceptions import ResponseError as ResponseError

from tagtide.errors import ServerError
from tagtide.redis.address import parse_address
from tagtide.redis.clients import call, clients
from tagtide.redis.keys import Keys

T = TypeVar("T")

BLOCK_SECONDS = 1.0  # the longest that any read may block: well inside the socket's timeout
FULL = (
    "the private server is full of what it never drops: untagged input, entries that a group has "
    "yet to read, labels and models; tag what is waiting, or raise the setting server_memory"
)

# Replies of a server that is full, busy, or handing our keys to another.
_PASSING = (
    *("OOM", "BUSY", "LOADING", "MISCONF", "NOREPLICAS", "READONLY", "MASTERDOWN", "UNBLOCKED"),
    *("MOVED", "ASK", "TRYAGAIN", "CLUSTERDOWN"),
    "NOGROUP",  # it was flushed, or came back empty
)


@dataclass(frozen=True)
class Server:
    client: redis.Redis  # replies are bytes; it never retries, and is safe to use after a fork
    keys: Keys
    address: str  # safe to show
    revive: Callable[[], None] = lambda: None  # called during an outage
    private: Path | None = None  # the private server's folder
    client_for: Callable[[str], redis.Redis] | None = None  # under Cluster: by a key

    def beside(self, keys: Keys) -> "Server":
        """The place of other keys: another node under Cluster, or else the same connections."""
        client = self.client_for(keys.input) if self.client_for else self.client
        return replace(self, client=client, keys=keys)

    @cached_property
    def store(self) -> "Server":
        """The project's own place, which holds its topics, labels, pool and models."""
        return self.beside(self.keys.store)

    def call(self, *command: Any) -> Any:
        """Send one command, and return its reply as the server gave it."""
        return call(self.client, *command)

    def check(self) -> None:
        """Refuse keys that hold something other than a stream."""
        keys = self.keys
        for key in (keys.input, keys.labels, keys.revisions, keys.dead, keys.feedback):
            try:
                kind = self.call("TYPE", key).decode()
            except NoPermissionError as error:
                raise denial(self, "TYPE", key, error) from None
            if kind not in ("stream", "none"):
                raise ServerError(
                    f"the key {key} on {self.address} has the wrong type: it holds a {kind}, "
                    "not a stream; rename it, or choose another --stream"
                )

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the client's errors into one message for the user."""
        try:
            yield
        except redis.RedisError as error:
            if "WRONGTYPE" in describe(error):
                self.check()
                raise ServerError(
                    f"one of the keys {self.keys.named('*')} on {self.address} has the wrong type; "
                    "they are tagtide's own, so rename it, or choose another --stream"
                ) from None
            if self.private and "OOM" in describe(error).replace("-", " ").split():
                raise ServerError(FULL) from None
            if self.private and isinstance(error, redis.ConnectionError):
                raise ServerError(
                    "the private server stopped before it confirmed this, as it does when its disk "
                    f"is full; check the free space and server.log in {self.private}"
                ) from None
            raise ServerError(explain(error, self.address)) from None


def connect(url: str, stream: str, username: str = "", password: str = "") -> Server:
    """Reach the server now, or say why not. Credentials given here beat those in the URL."""
    server = reach(url, Keys(stream), username, password)
    with server.explained():
        once_loaded(server.check)
    return server


def reach(url: str, keys: Keys, username: str = "", password: str = "") -> Server:
    """As `connect`, without looking at any key."""
    address = parse_address(url)
    given = {"username": username, "password": password}
    options = address.options | {k: v for k, v in given.items() if v}
    try:
        client_for = clients(address, options)
    except redis.RedisError as error:
        raise ServerError(explain(error, address.shown)) from None
    return Server(client_for(keys.input), keys, address.shown, client_for=client_for)


def once_loaded(ask: Callable[[], T]) -> T:
    while True:
        with suppress(BusyLoadingError):
            return ask()
        time.sleep(0.1)


def is_outage(error: BaseException) -> bool:
    """Whether waiting can cure it."""
    if isinstance(error, AuthenticationError):
        return False
    if isinstance(error, redis.ConnectionError | redis.TimeoutError):
        return True
    # Redis 6.2 wraps the errors of a script, so the code is not always the first word.
    words = describe(error).replace("-", " ").split()
    return isinstance(error, redis.ResponseError) and any(code in words for code in _PASSING)


def describe(error: BaseException) -> str:
    """The server's own words, with the code that redis-py strips from some."""
    code, text = getattr(error, "status_code", None) or "", str(error).rstrip(". ")
    return text if text.startswith(code) else f"{code} {text}"


def explain(error: redis.RedisError, address: str) -> str:
    cause = describe(error)
    if isinstance(error, AuthenticationError):
        return (
            f"{address} refused the user name or password ({cause}); "
            "give the right one in the URL, TAGTIDE_PASSWORD or TAGTIDE_PASSWORD_FILE"
        )
    if isinstance(error, ReadOnlyError) or "READONLY" in cause:
        return (
            f"{address} is a read-only replica ({cause}); try again once the failover is over, "
            "or give --redis the primary's address"
        )
    if "MISCONF" in cause:
        return f"{address} cannot write to its disk ({cause}); check its free space and its log"
    if isinstance(error, NoPermissionError) or "permission" in cause or "can't" in cause:
        return f"{address} denied a permission ({cause}); grant it with ACL SETUSER"
    if isinstance(error, redis.ConnectionError | redis.TimeoutError):
        return f"cannot reach {address} ({cause}); check that it is running, and check --redis"
    if is_outage(error):
        return f"{address} cannot serve this now ({cause}); try again when it can"
    return f"{address} refused a command ({cause})"


def denial(server: Server, command: str, key: str, error: NoPermissionError) -> ServerError:
    return ServerError(
        f"{server.address} denied the permission to run {command} on {key} ({describe(error)}); "
        "grant it with ACL SETUSER"
    )
