"""`tagtide feed`."""

import os
import re
import sys
import time
from typing import Annotated, Any

import typer

from tagtide.plugin import InputStream

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


def _seconds(text: str) -> float:
    parts = re.fullmatch(r"(\d{1,5}(?:\.\d+)?)(ms|s|m|h|d)", text)
    if not parts or float(parts[1]) == 0:
        raise typer.BadParameter(f"{text!r} is not a duration such as 500ms, 30s or 15m")
    return float(parts[1]) * _SECONDS[parts[2]]


def _duration(default: str, meaning: str) -> Any:
    return typer.Option(default, metavar="D", parser=_seconds, help=meaning)


def feed(
    target: InputStream,
    urls: Annotated[list[str], typer.Argument(metavar="URL...", help="The feeds' addresses.")],
    once: Annotated[
        bool, typer.Option("--once", help="Poll once, and exit 1 if any feed failed.")
    ] = False,
    every: float = _duration("5m", "The pause between polls."),
    timeout: float = _duration("30s", "The limit for one feed."),
    remember: float = _duration("90d", "How long an item is known after it has left its feed."),
    max_bytes: Annotated[
        int, typer.Option(metavar="N", min=1, max=1 << 30, help="The limit for one feed.")
    ] = 16 << 20,
) -> None:
    """Send the items of RSS and Atom feeds to the input stream, each once."""
    from tagtide_feeds.polling import Feed, forget

    if remember <= every and not once:
        raise typer.BadParameter("--remember must be longer than --every, or items would repeat")
    feeds = [Feed(url, timeout, max_bytes) for url in dict.fromkeys(urls)]
    while True:
        worked = [each.poll(target) for each in feeds]
        # Only now, so that a feeder that was stopped for long first renews what the feeds hold.
        if any(worked):
            worked.append(forget(target, remember))
        if once:
            raise typer.Exit(0 if all(worked) else 1)
        time.sleep(every)


def main() -> None:
    """`tagtide-feeds`, the command's first name."""
    os.execv(sys.executable, [sys.executable, "-P", "-m", "tagtide", "feed", *sys.argv[1:]])
