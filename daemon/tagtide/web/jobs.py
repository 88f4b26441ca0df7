"""Long work, in threads of its own, with progress for whoever asks."""

import secrets
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import msgspec

from tagtide.progress import watched_by
from tagtide.web.failures import Failure, Refusal, failure, refusal_for
from tagtide.web.wording import Words

T = TypeVar("T")

_MOST_RUNNING, _KEPT = 4, 100


class JobReport(msgspec.Struct, frozen=True):
    id: str
    name: str
    state: Literal["running", "done", "failed"]
    doing: str
    share: float | None  # of what it is doing now, if that is known
    seconds: float
    result: Any
    failure: Failure | None


@dataclass
class Job:
    name: str
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    began: float = field(default_factory=time.monotonic)
    ended: float = 0.0
    doing: str = ""
    share: float | None = None
    result: Any = None
    refusal: Refusal | None = None

    def run(self, work: Callable[[], Any]) -> None:
        try:
            with watched_by(self._watch):
                self.result = work()
        except Exception as error:
            self.refusal = refusal_for(error).with_traceback(None)
        finally:
            self.ended = time.monotonic()

    def _watch(self, items: Iterable[T], description: str, total: int | None) -> Iterator[T]:
        size = len(items) if total is None and isinstance(items, Sized) else total
        for done, item in enumerate(items):
            self.doing, self.share = description, done / size if size else None
            yield item
        self.doing, self.share = "", None

    def report(self, words: Words) -> JobReport:
        state: Any = "running" if not self.ended else "failed" if self.refusal else "done"
        seconds = round((self.ended or time.monotonic()) - self.began, 1)
        why = failure(self.refusal, words) if self.refusal else None
        progress = self.doing, self.share, seconds
        return JobReport(self.id, self.name, state, *progress, self.result, why)


class Jobs:
    """They are forgotten when the process ends."""

    def __init__(self) -> None:
        self._jobs: list[Job] = []

    def start(self, name: str, work: Callable[[], Any]) -> Job:
        if len(running := self.running()) >= _MOST_RUNNING:
            raise Refusal(429, f"{_MOST_RUNNING} jobs are running already; wait for one to end")
        job = Job(name)
        self._jobs = [*[each for each in self._jobs if each not in running][-_KEPT:], *running, job]
        threading.Thread(target=job.run, args=[work], daemon=True).start()
        return job

    def running(self) -> list[Job]:
        return [job for job in self._jobs if not job.ended]

    def find(self, id: str) -> Job:
        for job in self._jobs:
            if job.id == id:
                return job
        raise Refusal(404, "there is no such job; the server may have been restarted")

    def last_result(self, name: str) -> Any:
        done = (job.result for job in reversed(self._jobs) if job.name == name and job.ended)
        return next(done, None)
