"""Logs, on standard error: for people at a terminal, and JSON anywhere else.

Never log a document's text, a URL as it was given, or a plugin's message about a document.
"""

import logging
import sys
import time

import structlog
from structlog.typing import FilteringBoundLogger, Processor

log: FilteringBoundLogger = structlog.get_logger()


def configure_logging(level: str = "info", style: str = "auto") -> None:
    terminal = sys.stderr.isatty()
    renderers: list[Processor]
    if style == "text" or (style == "auto" and terminal):
        renderers = [
            structlog.processors.TimeStamper("%H:%M:%S", utc=False),
            structlog.dev.ConsoleRenderer(
                colors=terminal,
                sort_keys=False,
                repr_native_str=True,  # so that no value can steer the terminal
                exception_formatter=structlog.dev.plain_traceback,
            ),
        ]
    else:
        renderers = [
            structlog.processors.TimeStamper("iso"),
            structlog.processors.format_exc_info,
            structlog.processors.JSONRenderer(),
        ]
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            *renderers,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(
            logging.getLevelNamesMapping()[level.upper()]
        ),
        logger_factory=lambda *_: structlog.WriteLogger(sys.stderr),
    )


class Occasional:
    """Logs each warning at most once a minute, however often its cause repeats."""

    def __init__(self) -> None:
        self._quiet_until: dict[str, float] = {}

    def warning(self, event: str, **facts: object) -> None:
        now = time.monotonic()
        if now >= self._quiet_until.get(event, now):
            self._quiet_until[event] = now + 60
            log.warning(event, **facts)
