"""Which of this process's background jobs keep failing."""

import time

_FAILURES_AS_PROOF = 3
_PATIENCE_SECONDS = 5.0

_failures: dict[str, tuple[float, int]] = {}  # since when, and how many running


def note(job: str, succeeded: bool) -> None:
    since, count = _failures.get(job, (time.monotonic(), 0))
    if succeeded:
        _failures.pop(job, None)
    else:
        _failures[job] = since, count + 1


def failing() -> list[str]:
    return sorted(
        job
        for job, (since, count) in _failures.copy().items()
        if count >= _FAILURES_AS_PROOF and time.monotonic() - since >= _PATIENCE_SECONDS
    )
