"""Clients for each topology, with the options that delivery depends on."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.exceptions import AuthenticationError
from redis.retry import Retry

from tagtide.errors import ServerError
from tagtide.redis import topology
from tagtide.redis.address import Address, Node

OLDEST_VERSION = (6, 2)

_CLIENT_OPTIONS: dict[str, Any] = {
    "protocol": 2,  # one shape of reply
    "retry": Retry(NoBackoff(), 0),  # a command sent twice strands a batch or doubles an entry
    "socket_timeout": 10.0,
    "socket_connect_timeout": 2.0,
    "socket_read_size": 1 << 18,
    "driver_info": None,  # CLIENT SETINFO would need one more permission
}


def call(client: redis.Redis, *command: Any) -> Any:
    pool = client.connection_pool
    connection: Any = pool.get_connection()
    try:
        connection.send_command(*command)
        return connection.read_response()
    finally:
        pool.release(connection)


def clients(address: Address, options: dict[str, Any]) -> Callable[[str], redis.Redis]:
    """The client for a key. Only under Cluster is there more than one."""
    options = _CLIENT_OPTIONS | options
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
        return call(client, *command)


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
