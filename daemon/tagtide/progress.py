"""Progress of long work, for whoever is watching. By default nobody is."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol, TypeVar

T = TypeVar("T")


class Watcher(Protocol):
    def __call__(self, items: Iterable[T], description: str, total: int | None) -> Iterable[T]: ...


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Loop over `items`, moving a progress bar if one is on show."""
    watcher = _watcher.get()
    return watcher(items, description, total) if watcher else items


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
