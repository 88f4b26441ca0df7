"""A teacher's memory outside any project, so that training twice does not pay twice."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager

from tagtide.chain.brief import Memory
from tagtide.compiled.kernels import writable_cache
from tagtide.errors import ConfigError

_MOST_ENTRIES = 100_000


class CachedMemory(Memory):
    def __init__(self, teacher: str) -> None:
        self._path = writable_cache() / f"teacher-{teacher}.sqlite"
        super().__init__()
        if not self._path.exists():  # most teachers keep nothing
            return
        with self._opened() as file:
            newest = "SELECT max(rowid) FROM memory"
            file.execute(f"DELETE FROM memory WHERE rowid <= ({newest}) - {_MOST_ENTRIES}")
            self.entries.update(file.execute("SELECT key, value FROM memory"))

    def keep(self, entries: Mapping[str, bytes]) -> None:
        with self._opened() as file:
            file.executemany("REPLACE INTO memory VALUES (?, ?)", entries.items())
        super().keep(entries)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path)) as file, file:
                file.execute("CREATE TABLE IF NOT EXISTS memory (key TEXT PRIMARY KEY, value BLOB)")
                yield file
        except sqlite3.Error as error:
            raise ConfigError(f"cannot use the cache {self._path}: {error}; delete it") from None
