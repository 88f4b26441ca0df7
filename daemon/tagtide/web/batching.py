"""Tags the requests that arrive together as one batch, which costs little more than one."""

import asyncio
import time
from itertools import islice
from typing import Any

from tagtide.chain.document import Document
from tagtide.operations.service import Service

Tags = list[dict[str, Any]]

# The store is looked at this often beside the tagging, and before it if the last look is stale.
_LOOK_SECONDS, _STALE_SECONDS = 0.05, 0.15
_PATIENCE_SECONDS = 1.0
_MOST_TURNS = 4  # of the event loop, for which a batch waits while more requests are arriving
_IN_THE_LOOP = 200_000  # characters: more would keep other callers waiting for too long


class Batcher:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._waiting: list[tuple[list[Document], asyncio.Future[Tags]]] = []
        self._working: asyncio.Task[None] | None = None
        self._looking: asyncio.Task[None] | None = None
        self._looked_at = self._began_at = self._changed_at = 0.0

    def outdate(self) -> None:
        """Something was changed from here, and the next tag must show it."""
        self._changed_at = time.monotonic()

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
        for _ in range(_MOST_TURNS):
            count = len(self._waiting)
            await asyncio.sleep(0)
            if len(self._waiting) == count:
                break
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
        service, asked_at = self._service, time.monotonic()
        wanted = max(self._changed_at, asked_at - _STALE_SECONDS) if service.model else asked_at
        while service.is_live and self._looked_at < max(wanted, asked_at - _LOOK_SECONDS):
            if not self._looking:
                self._began_at = time.monotonic()
                self._looking = asyncio.create_task(self._look_in_thread())
            patience = self._began_at + _PATIENCE_SECONDS - time.monotonic()
            if self._looked_at >= wanted or (service.model and patience <= 0):
                break
            await asyncio.wait([self._looking], timeout=patience if service.model else None)

    async def _look_in_thread(self) -> None:
        try:
            await asyncio.to_thread(self._service.look)
        finally:
            self._looking, self._looked_at = None, self._began_at
