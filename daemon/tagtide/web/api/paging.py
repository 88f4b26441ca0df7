"""One page of a list."""

from collections.abc import Sequence
from typing import Generic, TypeVar

import msgspec

T = TypeVar("T")


class Paged(msgspec.Struct, Generic[T], frozen=True):
    items: list[T]
    total: int
    next: int | None  # the `offset` of the next page


def page_of(items: Sequence[T], offset: int, limit: int) -> Paged[T]:
    return paged(items[offset : offset + limit], len(items), offset + limit)


def paged(items: Sequence[T], total: int, end: int) -> Paged[T]:
    return Paged(list(items), total, end if end < total else None)
