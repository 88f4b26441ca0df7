"""One stream's place on a server: the client, the keys, and what its errors mean."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import redis
from redis.backoff import NoBackoff
from redis.exceptions import AuthenticationError, BusyLoadingError, NoPermissionError, ReadOnlyError
from redis.exceptions import RedisError as RedisError
from redis.exceptions import ResponseError as ResponseError
from redis.retry import Retry

from tagtide.errors import ServerError
from tagtide.redis import topology
from tagtide.redis.address import Address, Node, parse_address
from tagtide.redis.keys import Keys

T = TypeVar("T")

OLDEST_VERSION = (6, 2)
BLOCK_SECONDS = 1.0  # the longest that any read may block: well inside the socket's timeout
FULL = (
    "the private server is full of what it never drops: untagged input, entries that a group has "
    "yet to read, labels and models; tag what is waiting, or raise the setting server_memory"
)

_CLIENT_OPTIONS: dict[str, Any] = {
    "protocol": 2,  # one shape of reply
    "retry": Retry(NoBackoff(), 0),  # a command sent twice strands a batch or doubles an entry
    "socket_timeout": 10.0,
    "socket_connect_timeout": 2.0,
    "socket_read_size": 1 << 18,
    "driver_info": None,  # CLIENT SETINFO would need one more permission
}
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
        pool = self.client.connection_pool
        connection: Any = pool.get_connection()
        try:
            connection.send_command(*command)
            return connection.read_response()
        finally:
            pool.release(connection)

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
    options = _CLIENT_OPTIONS | address.options | {k: v for k, v in given.items() if v}
    try:
        client_for = _clients(address, options)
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


def _clients(address: Address, options: dict[str, Any]) -> Callable[[str], redis.Redis]:
    """The client for a key. Only under Cluster is there more than one."""
    sentinel = {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    kind = redis.SSLConnection if address.tls else redis.Connection
    following = topology.FollowingWithTls if address.tls else topology.Following
    if address.tls:
        options["redis_connect_func"] = _greet
    ask = partial(_ask, kind, options | {"db": 0})

    def client(kind: Any, **place: Any) -> redis.Redis:
        pool = redis.ConnectionPool(kind, reign=topology.Reign(), **place, **options)
        return redis.Redis.from_pool(pool)

    if not address.nodes:
        options.pop("socket_keepalive", None)
        only = client(topology.Local)
    elif address.service:
        own = partial(_ask, kind, options | {"db": 0} | sentinel)
        ask = partial(_ask_sentinel, own, ask)
        only = client(
            following, locator=topology.SentinelLocator(address.nodes, ask, address.service)
        )
    elif len(address.nodes) > 1 or _is_cluster(address, ask):
        locator = partial(topology.ClusterLocator, address.nodes, ask)
        return cache(lambda key: client(following, locator=locator(key)))
    else:
        only = client(following, host=address.nodes[0][0], port=address.nodes[0][1])
    return lambda key: only


def _greet(connection: Any) -> None:
    """One round trip takes in TLS 1.3's session tickets, which redis-py mistakes for a reply."""
    connection.on_connect()
    connection.send_command("HELLO", 2)
    with suppress(redis.ResponseError):
        connection.read_response()


def _ask(kind: type[redis.Connection], options: dict[str, Any], node: Node, *command: str) -> Any:
    brisk = options | {"socket_timeout": options["socket_connect_timeout"]}
    pool = redis.ConnectionPool(kind, host=node[0], port=node[1], **brisk)
    with redis.Redis.from_pool(pool) as client:
        return Server(client, Keys(""), "").call(*command)


def _ask_sentinel(own: topology.Ask, shared: topology.Ask, node: Node, *command: str) -> Any:
    """With the Sentinels' own credentials, or none; then with the primary's, which many share."""
    for ask in (own, shared):
        with suppress(AuthenticationError):
            return ask(node, *command)
    raise AuthenticationError("at a Sentinel, whose own is the URL option sentinel_password")


def _is_cluster(address: Address, ask: topology.Ask) -> bool:
    try:
        reply = ask(address.nodes[0], "HELLO", "2")
    except redis.ResponseError:
        return False  # a proxy, which hides what is behind it
    facts = dict(zip(reply[::2], reply[1::2], strict=True))
    version = facts[b"version"].decode()
    if tuple(map(int, version.split(".")[:2])) < OLDEST_VERSION:
        raise ServerError(f"{address.shown} runs Redis {version}; upgrade it to 6.2 or later")
    if facts[b"mode"] == b"sentinel":
        raise ServerError(
            f"{address.shown} is a Sentinel; name the service: redis+sentinel://HOST:PORT/SERVICE"
        )
    return bool(facts[b"mode"] == b"cluster")
