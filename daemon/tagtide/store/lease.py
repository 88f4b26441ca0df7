"""The right to retrain. Every write of a round checks it, so a holder that stalls does no harm."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from tagtide.errors import ServerError
from tagtide.redis.server import RedisError, Server
from tagtide.store.records import LEASE, STANDING
from tagtide.store.transaction import Transaction

LEASE_SECONDS = 15
_WAIT_SECONDS = 0.2
LOST = "it lost its lease: the server was restarted, flushed or out of reach"


def is_leased(store: Server) -> bool:
    return bool(store.call("EXISTS", store.keys.named(LEASE)))


@dataclass(frozen=True)
class Lease:
    store: Server
    token: str = field(default_factory=lambda: secrets.token_hex(8))

    def acquire(self) -> bool:
        key = self.store.keys.named(LEASE)
        return bool(self.store.call("SET", key, self.token, "NX", "EX", LEASE_SECONDS))

    def renew(self) -> bool:
        return self.transaction().do("EXPIRE", LEASE, LEASE_SECONDS).commit()

    def release(self) -> None:
        self.transaction().do("DEL", LEASE).commit()

    def transaction(self) -> Transaction:
        """One that commits only while the lease is held."""
        return Transaction(self.store).expect(LEASE, "", self.token)

    def write(self, command: str, key: str, *arguments: object) -> None:
        if not self.transaction().do(command, key, *arguments).commit():
            raise ServerError(LOST)

    def note(self, name: str, value: bytes | str) -> bool:
        """Set a field of the standing, if the lease is still held."""
        return self.transaction().do("HSET", STANDING, name, value).commit()

    def record(self, name: str, value: bytes | str) -> None:
        """As `note`, for one who cannot go on without the lease."""
        self.write("HSET", STANDING, name, value)

    def unnote(self, *names: str) -> None:
        self.transaction().do("HDEL", STANDING, *names).commit()

    def swap(self, name: str, old: str, new: str) -> None:
        """Unless someone has changed the field from `old`."""
        self.transaction().expect(STANDING, name, old).do("HSET", STANDING, name, new).commit()


def wait_for_lease(store: Server, waiting: Callable[[], None]) -> Lease:
    """If a round is running, call `waiting` once and go after it."""
    lease = Lease(store)
    if not lease.acquire():
        waiting()
        while not lease.acquire():
            time.sleep(_WAIT_SECONDS)
    return lease


@contextmanager
def leased(store: Server, waiting: Callable[[], None] = lambda: None) -> Iterator[Lease]:
    """Hold the lease for work in this process."""
    lease, done = wait_for_lease(store, waiting), threading.Event()

    def keep_alive() -> None:
        while not done.wait(LEASE_SECONDS / 5):
            with suppress(RedisError):
                lease.renew()

    threading.Thread(target=keep_alive, daemon=True).start()
    try:
        yield lease
    finally:
        done.set()
        lease.release()
