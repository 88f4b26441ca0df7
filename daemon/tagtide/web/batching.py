"""Tags the requests that arrive together as one batch, which costs little more than one."""

import asyncio
import time
from itertools import islice
from typing import Any

from tagtide.chain.document import Document
from tagtide.operations.service import Service

Tags = list[dict[str, Any]]

_FRESH_SECONDS = 0.025  # for this long after a look at the store, it is not looked at again
_PATIENCE_SECONDS = 1.0
_IN_THE_LOOP = 200_000  # characters: more would keep other callers waiting for too long


class Batcher:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._waiting: list[tuple[list[Document], asyncio.Future[Tags]]] = []
        self._working: asyncio.Task[None] | None = None
        self._looking: asyncio.Task[None] | None = None
        self._look_at = self._wait_until = 0.0

    def outdate(self) -> None:
        """Something was changed from here, and the next tag must show it."""
        self._look_at = 0.0

    async def tag(self, documents: list[Document]) -> Tags:
        if sum([len(d.text) + len(d.title) + len(d.html) + 50 for d in documents]) > _IN_THE_LOOP:
            await self._look()
            return await asyncio.to_thread(self._service.tag, documents)
        answer: asyncio.Future[Tags] = asyncio.get_running_loop().create_future()
        self._waiting.append((documents, answer))
        self._working = self._working or asyncio.create_task(self._work())
        return await answer

    async def _work(self) -> None:
        await self._look()
        waiting, self._waiting, self._working = self._waiting, [], None
        waiting = [(documents, answer) for documents, answer in waiting if not answer.done()]
        try:
            tags = iter(self._service.tag([each for documents, _ in waiting for each in documents]))
            for documents, answer in waiting:
                answer.set_result(list(islice(tags, len(documents))))
        except Exception as error:
            for _, answer in waiting:
                answer.set_exception(error)

    async def _look(self) -> None:
        """While the store is away or slow, the model that is in memory goes on tagging."""
        service, now = self._service, time.monotonic()
        if service.is_live and not self._looking and (now >= self._look_at or not service.model):
            self._look_at, self._wait_until = now + _FRESH_SECONDS, now + _PATIENCE_SECONDS
            self._looking = asyncio.create_task(self._look_in_thread())
        if self._looking and (now < self._wait_until or not service.model):
            patience = self._wait_until - now if service.model else None
            await asyncio.wait([self._looking], timeout=patience)

    async def _look_in_thread(self) -> None:
        try:
            await asyncio.to_thread(self._service.look)
        finally:
            self._looking = None
