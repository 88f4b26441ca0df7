"""The right to retrain. Every write of a round checks it, so a holder that stalls does no harm."""

import secrets
from dataclasses import dataclass, field

from tagtide.errors import ServerError
from tagtide.redis.scripts import script
from tagtide.redis.server import Server

LEASE_SECONDS = 15
LOST = "it lost its lease: the server was restarted, flushed or out of reach"


def is_leased(server: Server) -> bool:
    return bool(server.call("EXISTS", Lease(server).key))


@dataclass(frozen=True)
class Lease:
    server: Server
    token: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def key(self) -> str:
        return self.server.keys.named("lease")

    def acquire(self, seconds: int = LEASE_SECONDS) -> bool:
        return bool(self.server.call("SET", self.key, self.token, "NX", "EX", seconds))

    def renew(self) -> bool:
        return self.attempt("EXPIRE", self.key, LEASE_SECONDS)

    def release(self) -> None:
        self.attempt("DEL", self.key)

    def attempt(self, command: str, key: str, *arguments: object) -> bool:
        """Run the command if the lease is still held, and say whether it was."""
        guarded = "EVAL", script("leased"), 2, self.key, key, self.token
        return bool(self.server.call(*guarded, command, *arguments))

    def write(self, command: str, key: str, *arguments: object) -> None:
        if not self.attempt(command, key, *arguments):
            raise ServerError(LOST)
