"""The history of models: which one is live, publishing the next, and going back."""

import msgspec

from tagtide.errors import ConfigError, ModelFileError, ServerError
from tagtide.redis.scripts import script
from tagtide.redis.server import Server
from tagtide.store.blobs import Blob, read_blob
from tagtide.store.lease import LOST, Lease
from tagtide.store.standing import (
    CandidateScore,
    Inputs,
    Round,
    decode,
    read_standing,
    standing_key,
)


class Version(msgspec.Struct, frozen=True, kw_only=True):
    version: str
    number: int  # counts up, whatever the clocks do
    replaced: str  # the version that was live before it
    published_at: float
    chain: str
    recipe: str
    accuracy: float | None  # cross-validated on human labels
    reason: str
    candidates: list[CandidateScore]
    topics: list[str]
    human_labels: int
    unlabeled: int
    inputs: Inputs
    model: Blob
    pool: Blob  # the unlabeled documents that taught it


def list_versions(server: Server) -> list[Version]:
    """Newest first."""
    versions = [decode(record, Version) for record in server.call("HVALS", _key(server))]
    return sorted(versions, key=lambda version: -version.number)


def get_version(server: Server, name: str) -> Version | None:
    record = server.call("HGET", _key(server), name)
    return decode(record, Version) if record else None


def find_version(server: Server, prefix: str = "") -> Version:
    """The one version that starts with `prefix`, or else the live one."""
    wanted = prefix or read_standing(server).live
    versions = list_versions(server)
    if not versions:
        raise ConfigError(
            f"the stream {server.keys.input} has no model yet; store labels with "
            "`tagtide learn CORPUS`, then `tagtide run` or `tagtide retrain` trains one"
        )
    matches = [version for version in versions if version.version.startswith(wanted)]
    if len(matches) != 1:
        how_many = "more than one" if matches else "no"
        raise ConfigError(f"{how_many} stored model is {wanted}; `tagtide models` lists them")
    return matches[0]


def model_bytes(server: Server, version: Version) -> bytes:
    try:
        return read_blob(server, version.model)
    except ModelFileError as error:
        raise ModelFileError(
            f"cannot open the model {version.version}: {error}; run `tagtide retrain`"
        ) from None


def publish(lease: Lease, version: Version, round_: Round, live: str, keep: int) -> bool:
    """Put `version` in the place of `live`, unless a rollback has come between."""
    server = lease.server
    others = [old.version for old in list_versions(server) if old.version != version.version]
    others.sort(key=lambda name: name != version.replaced)  # a rollback would want it most
    keys = lease.key, standing_key(server), _key(server)
    records = version.version, msgspec.json.encode(version), msgspec.json.encode(round_)
    dropped = others[keep - 1 :]
    reply = server.call("EVAL", script("publish"), 3, *keys, lease.token, live, *records, *dropped)
    if reply == 0:
        raise ServerError(LOST)
    return bool(reply == 1)


def roll_back(server: Server, prefix: str = "") -> str:
    """Serve a stored version until `release`: by default, the one before the live one."""
    found = find_version(server, prefix)
    target = found.version if prefix else found.replaced
    if not server.call("EVAL", script("hold"), 2, standing_key(server), _key(server), target):
        raise ConfigError(
            f"no model from before {found.version} is stored; `tagtide models` lists those that "
            "are, and `tagtide models rollback VERSION` holds any of them"
        )
    return target


def release(server: Server) -> bool:
    """Let rounds publish again. Returns whether they could not."""
    return bool(server.call("HDEL", standing_key(server), "held"))


def _key(server: Server) -> str:
    return server.keys.named("models")
