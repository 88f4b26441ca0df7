"""The history of models: which one is live, publishing the next, and going back."""

from collections.abc import Collection

import msgspec

from tagtide.errors import ConfigError, ServerError
from tagtide.redis.server import Server
from tagtide.store.blobs import Blob, sweep_blobs
from tagtide.store.lease import LOST, Lease
from tagtide.store.records import STANDING, VERSIONS, CandidateScore, Inputs, Round, decode
from tagtide.store.standing import read_standing
from tagtide.store.transaction import Transaction

MEASURES = "models:measures"
#: Of held-out labels: the topics that a person gave, those that the model did, and how often.
Outcomes = list[tuple[tuple[int, ...], tuple[int, ...], int]]


class Version(msgspec.Struct, frozen=True, kw_only=True):
    version: str
    number: int  # counts up, whatever the clocks do
    replaced: str  # the version that was live before it
    published_at: float
    chain: str
    recipe: str
    held_out: float | None  # the share of held-out labels that its recipe got right
    reason: str
    candidates: list[CandidateScore]
    topics: list[str]  # as they were called then
    topic_ids: list[int]
    withheld: list[int] = []  # the topics that had too few examples
    scarce: list[int] = []  # those that a teacher found little of
    keywords: dict[int, list[str]] = {}  # more for each topic, from the pool
    human_labels: int
    unlabeled: int
    inputs: Inputs
    model: Blob
    pool: Blob  # the unlabeled documents that taught it
    # Release 0.1.0 kept neither of these.
    learned: Blob | None = None  # a `Learned`
    outcomes: Blob | None = None


class Counts(msgspec.Struct, frozen=True):
    """A model of the human labels alone, which the next round updates with what has changed."""

    model: Blob
    labels: Blob  # the topics of each fingerprint
    chain: str


def list_versions(store: Server) -> list[Version]:
    """Newest first."""
    read_standing(store)
    versions = [decode(each, Version) for each in store.call("HVALS", store.keys.named(VERSIONS))]
    return sorted(versions, key=lambda version: -version.number)


def get_version(store: Server, name: str) -> Version | None:
    record = store.call("HGET", store.keys.named(VERSIONS), name)
    return decode(record, Version) if record else None


def find_version(store: Server, prefix: str = "") -> Version:
    """The one version that starts with `prefix`, or else the live one."""
    wanted, versions = prefix or read_standing(store).live, list_versions(store)
    if not versions:
        raise ConfigError(f"the project {store.keys.input} has no model yet", "learn")
    matches = [version for version in versions if version.version.startswith(wanted)]
    if len(matches) != 1:
        how_many = "more than one" if matches else "no"
        raise ConfigError(f"{how_many} stored model is {wanted}", "models")
    return matches[0]


def publish(lease: Lease, version: Version, round_: Round, live: str, keep: int) -> bool:
    """Put `version` in the place of `live`, unless a rollback has come between."""
    others = [old.version for old in list_versions(lease.store) if old.version != version.version]
    others.sort(key=lambda name: name != version.replaced)  # a rollback would want it most
    writes = lease.transaction().expect(STANDING, "live", live).expect(STANDING, "held", "")
    writes.do("HSET", VERSIONS, version.version, msgspec.json.encode(version))
    writes.do("HSET", STANDING, "live", version.version, "last_round", msgspec.json.encode(round_))
    if _dropping(writes, others[keep - 1 :]).commit():
        return True
    if not lease.transaction().commit():
        raise ServerError(LOST)
    return False


def drop(lease: Lease, names: Collection[str]) -> None:
    while True:
        if (live := read_standing(lease.store).live) in names:
            raise ConfigError(f"{live} is the live model; replace it first", "retrain")
        if _dropping(lease.transaction().expect(STANDING, "live", live), names).commit():
            return sweep(lease)
        if not lease.transaction().commit():
            raise ServerError(LOST)


def _dropping(writes: Transaction, names: Collection[str]) -> Transaction:
    for name in names:
        writes.do("HDEL", VERSIONS, name).do("HDEL", MEASURES, name)
    return writes


def sweep(lease: Lease) -> None:
    """Delete the data that no record names, such as what a killed round left behind."""
    versions = list_versions(lease.store)
    measured = {
        name.decode() for name in lease.store.call("HKEYS", lease.store.keys.named(MEASURES))
    }
    _dropping(lease.transaction(), measured - {each.version for each in versions}).commit()
    blobs = [blob for v in versions for blob in (v.model, v.pool, v.learned, v.outcomes) if blob]
    if record := read_standing(lease.store).counts:
        counts = decode(record, Counts)
        blobs += [counts.model, counts.labels]
    sweep_blobs(lease, blobs)


def roll_back(store: Server, prefix: str = "") -> str:
    """Serve a stored version until `release`: by default, the one before the live one."""
    found = find_version(store, prefix)
    target = found.version if prefix else found.replaced
    record = store.call("HGET", store.keys.named(VERSIONS), target)
    hold = Transaction(store).do("HSET", STANDING, "live", target, "held", "1")
    if not (record and hold.expect(VERSIONS, target, record.decode()).commit()):
        raise ConfigError(f"no model from before {found.version} is stored", "models")
    return target


def release(store: Server) -> bool:
    """Let rounds publish again. Returns whether they could not."""
    return bool(store.call("HDEL", store.keys.named(STANDING), "held"))
