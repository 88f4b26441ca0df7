"""A server's URL, taken apart."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from redis.connection import parse_url

from tagtide.errors import ConfigError

Node = tuple[str, int]

_URL = re.compile(
    r"(?P<scheme>rediss?|valkeys?|unix)(?:\+(?P<topology>sentinel|cluster))?://"
    r"(?P<user>[^/?#]*@)?(?P<hosts>[^/?#@]*)(?P<path>/[^?#]*)?(?P<query>\?[^#]*)?",
    re.IGNORECASE,
)
_OPTIONS = {
    *("db", "username", "password", "sentinel_username", "sentinel_password", "client_name"),
    *("ssl_ca_certs", "ssl_ca_path", "ssl_certfile", "ssl_keyfile", "ssl_password"),
    *("ssl_cert_reqs", "ssl_check_hostname", "socket_connect_timeout", "socket_keepalive"),
}
# A URL shared with another program may carry these, but delivery depends on our own values.
_OVERRULED = {
    *("protocol", "legacy_responses", "decode_responses", "encoding", "encoding_errors"),
    *("socket_timeout", "retry_on_timeout", "retry_on_error", "health_check_interval"),
    *("max_connections", "timeout"),
}
# The URL itself is never quoted: a password may be anywhere in one that does not parse.
_UNREADABLE = (
    "the server's URL cannot be read; write it as redis://USER:PASSWORD@HOST:6379/0, "
    "rediss://HOST, unix:///PATH or redis+sentinel://HOST:26379,HOST:26379/SERVICE, "
    "with any of / ? # @ in the password percent-encoded"
)


@dataclass(frozen=True)
class Address:
    shown: str  # without credentials or options
    nodes: list[Node]  # none for a Unix socket
    tls: bool
    service: str  # the name that Sentinel knows the primary by, if Sentinel is used
    options: dict[str, Any] = field(repr=False)  # for redis-py's connections


def parse_address(url: str) -> Address:
    parts = _URL.fullmatch(url.strip())
    if not parts:
        raise ConfigError(_UNREADABLE)
    try:
        return _address(**parts.groupdict(""))
    except ValueError:
        raise ConfigError(_UNREADABLE) from None


def _address(scheme: str, topology: str, user: str, hosts: str, path: str, query: str) -> Address:
    scheme, topology = scheme.lower().replace("valkey", "redis"), topology.lower()
    shown = f"{scheme}{topology and '+'}{topology}://{hosts}{path}"
    if scheme == "unix":
        if hosts or topology or not path:
            raise ValueError
        options = _options(f"unix://{user}/{query}", tls=False) | {"path": unquote(path)}
        return Address(shown, [], False, "", options)
    service, database = "", path.strip("/")
    if topology == "sentinel":
        service, _, database = database.partition("/")
    if "@" in path or ("@" in query and not user):
        raise ValueError  # what looks like the host is the start of a password
    if (database and not database.isdecimal()) or (topology == "sentinel" and not service):
        raise ValueError
    nodes = [_node(host, 26379 if service else 6379) for host in hosts.split(",")]
    options = _options(f"redis://{user}/{database}{query}", tls=scheme == "rediss")
    return Address(shown, nodes, scheme == "rediss", unquote(service), options)


def _node(host: str, default_port: int) -> Node:
    parts = _parse(f"redis://{host}")
    return parts.get("host", "localhost"), parts.get("port", default_port)


def _options(url: str, tls: bool) -> dict[str, Any]:
    ignored = _OVERRULED | {"connection_class", "path"}
    options = {name: value for name, value in _parse(url).items() if name not in ignored}
    for name in options:
        if name not in _OPTIONS:
            known = ", ".join(sorted(_OPTIONS))
            raise ConfigError(f"the server's URL has an unknown option {name!r}; known: {known}")
        if name.startswith("ssl_") and not tls:
            raise ConfigError(f"the option {name} needs TLS; start the URL with rediss://")
    return options


def _parse(url: str) -> dict[str, Any]:
    parts: dict[str, Any] = parse_url(url)  # type: ignore[no-untyped-call]
    return parts
