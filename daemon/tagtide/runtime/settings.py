"""Every setting. A flag beats a TAGTIDE_* variable, which beats the TOML file."""

import codecs
import difflib
import os
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_type_hints

import msgspec
from msgspec import Meta

from tagtide.errors import ConfigError
from tagtide.redis.keys import Keys
from tagtide.runtime.values import Count, Duration, Interval, Name, Size, convert
from tagtide.transport.entries import Layout

if TYPE_CHECKING:
    from tagtide.redis.server import Server

_MANNER = (
    *("id_field", "title_field", "text_field", "html_field", "json_field", "copy_fields"),
    *("encoding", "top", "min_score", "precision"),
)
_LEAST_SERVER_MEMORY = 4 << 20
_POOLS_TO_A_CAP = 32  # each stored version keeps a pool, and none is ever dropped


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    # The server
    redis: str = ""  # empty for the private server
    stream: Name = "tagtide"  # the first, where there are several
    streams: tuple[str, ...] = ()  # empty unless any was named
    project: str = ""  # empty for the stream's name
    server_memory: Size | None = None  # of the private server
    username: str = ""
    password: str = ""
    password_file: str = ""

    # Entries and labels
    id_field: Name = "id"
    title_field: Name = "title"
    text_field: Name = "text"
    html_field: Name = "html"
    json_field: str = ""
    copy_fields: tuple[str, ...] = ()
    encoding: str = "utf-8"
    start: Literal["beginning", "end"] | None = None
    top: Annotated[int, Meta(ge=0)] = 0
    min_score: Annotated[float, Meta(ge=0, le=1)] = 0.0
    precision: Annotated[float, Meta(gt=0, lt=1)] | None = None

    # Workers
    model: str = ""  # a file to serve in place of the live model
    workers: Annotated[int, Meta(ge=1, le=256)] = 1
    burst: bool = False
    rolling: bool = False  # start beside daemons that tag in another manner
    batch_size: Annotated[int, Meta(ge=1, le=4096)] = 1024
    batch_bytes: Size = 1 << 20
    claim_after: Interval = 30.0
    tag_timeout: Interval = 20.0
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["auto", "json", "text"] = "auto"

    # Learning
    chain: str = ""
    force: bool = False  # publish a new chain's model even if it is worse
    teacher: str = ""  # empty for the chain's own
    retrain_every: Interval = 900.0
    pool_size: Count = 20_000
    pool_bytes: Size = 32 << 20
    models_kept: Annotated[int, Meta(ge=2)] = 5
    allow_eviction: bool = False

    # Operations
    metrics: str | int = ""
    keep_input: Duration | None = None
    keep_labels: Duration | None = None
    keep_dead: Duration | None = None
    keep_feedback: Duration | None = None

    # The console and the HTTP API
    serve_host: Name = "127.0.0.1"
    serve_port: Annotated[int, Meta(ge=0, le=65535)] = 8434
    allowed_hosts: tuple[str, ...] = ()  # the names that callers use, beside this machine's own
    token: str = ""  # empty for a new one at each start
    tag_token: str = ""
    review_token: str = ""

    def __repr__(self) -> str:
        return f"Settings(stream={self.stream!r})"  # the others may hold a password

    @property
    def layout(self) -> Layout:
        names = self.text_field, self.title_field, self.html_field, self.id_field
        return Layout(*names, self.json_field, codecs.lookup(self.encoding).name, self.copy_fields)

    @property
    def manner(self) -> dict[str, Any]:
        """The settings that decide what an entry's tag holds. A stream's daemons must agree."""
        values = {name: getattr(self, name) for name in _MANNER}
        return values | {"encoding": self.layout.encoding, "copy_fields": sorted(self.copy_fields)}

    def connect(self) -> "Server":
        """The project's first stream."""
        return self.connect_all()[0]

    def connect_all(self) -> list["Server"]:
        """On the user's server, or else on the private one, which is started if need be."""
        # Commands that need no server read settings too, and the client is slow to import.
        from tagtide.redis.embedded import PrivateServer
        from tagtide.redis.server import once_loaded, reach

        keys = Keys(self.stream, self.project)
        if self.redis:
            reached = reach(self.redis, keys, self.username, self._read_password())
        else:
            reached = PrivateServer(self.server_memory).connect(keys)
        with reached.explained():
            servers = once_loaded(partial(self.streams_beside, reached))
            for server in servers:
                once_loaded(server.check)
        return servers

    def streams_beside(self, server: "Server") -> list["Server"]:
        """Those that were named, or else those that the project has been run on."""
        from tagtide.transport.heartbeats import streams_served

        names = self.streams
        if self.project and not names and self.stream == Settings().stream:
            names = tuple(streams_served(server))
        return [server.beside(Keys(name, self.project)) for name in names] or [server]

    def _read_password(self) -> str:
        if not self.password_file:
            return self.password
        try:
            return Path(self.password_file).read_text("utf-8-sig").rstrip("\r\n")
        except (OSError, UnicodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
            raise ConfigError(f"cannot read password_file {self.password_file}: {cause}") from None


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """A flag that is None was not given."""
    kinds = get_type_hints(Settings, include_extras=True)
    path = config or os.environ.get("TAGTIDE_CONFIG")
    from_file = _read_file(Path(path)) if path else {}
    variables = {name: os.environ.get(f"TAGTIDE_{name.upper()}") or None for name in kinds}
    values: dict[str, Any] = {}
    layers: list[tuple[dict[str, Any], Callable[[str], str]]] = [
        (from_file, lambda name: f"{name} in {path}"),
        (variables, lambda name: f"TAGTIDE_{name.upper()}"),
        (flags, lambda name: f"--{name.replace('_', '-')}"),
    ]
    for layer, describe in layers:
        given = {name: value for name, value in layer.items() if value is not None}
        if "password" in given:
            values.pop("password_file", None)
        if "stream" in given:
            named = given.pop("stream")
            given.setdefault("streams", named if isinstance(named, list | tuple) else [named])
        values |= {name: convert(v, kinds[name], describe(name)) for name, v in given.items()}
    if (cap := values.get("server_memory")) and not values.get("redis"):
        if cap < _LEAST_SERVER_MEMORY:
            raise ConfigError("the setting `server_memory` must be at least 4MiB")
        values.setdefault("pool_bytes", min(Settings().pool_bytes, cap // _POOLS_TO_A_CAP))
    settings = Settings(**values | _streams(values.get("streams", ()), values.get("project", "")))
    _check_encoding(settings.encoding)
    return settings


def _streams(named: tuple[str, ...], project: str) -> dict[str, Any]:
    if "" in named:
        raise ConfigError("--stream is not valid: a stream's name cannot be empty")
    streams = tuple(dict.fromkeys(named))
    if len(streams) > 1 and not project:
        raise ConfigError("several streams share one project; name it with --project")
    return {"stream": streams[0], "streams": streams} if streams else {}


def _read_file(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"cannot read the config file {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"the config file {path} is not valid TOML in UTF-8: {error}") from None
    for key, value in table.items():
        if key not in Settings.__struct_fields__:
            raise ConfigError(f"{path} has an unknown key `{key}`; {_suggest(key, value)}")
    return table


def _suggest(key: str, value: object) -> str:
    if isinstance(value, dict):
        return "settings stand at the top of the file, in no [section]"
    close = difflib.get_close_matches(key.lower(), Settings.__struct_fields__, n=1)
    known = ", ".join(Settings.__struct_fields__)
    return f"did you mean `{close[0]}`?" if close else f"the keys are {known}"


def _check_encoding(encoding: str) -> None:
    try:
        b"text".decode(encoding, errors="ignore")
    except (LookupError, UnicodeError):
        raise ConfigError(
            f"the setting `encoding` names no known encoding: {encoding!r}; try utf-8 or gb18030"
        ) from None
