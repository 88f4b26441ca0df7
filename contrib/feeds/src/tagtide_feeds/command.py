"""The `tagtide-feeds` command."""

import argparse
import os
import re
import signal
import sys
import time
from urllib.parse import urlsplit

import redis

from tagtide_feeds.fetching import FeedError, check_url, download, time_limit
from tagtide_feeds.items import items_of
from tagtide_feeds.sending import Sender

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_SERVER_TIMEOUT = 60


def main() -> None:
    parser = _parser()
    settings = parser.parse_args()
    if not settings.redis:
        parser.error("name the server with --redis URL, or set TAGTIDE_REDIS")
    try:
        client = redis.Redis.from_url(settings.redis, protocol=2, socket_timeout=_SERVER_TIMEOUT)
    except ValueError:
        parser.error("--redis must be a URL such as redis://HOST:6379/0 or unix:///PATH")
    # Stopping at any moment is safe: the server holds all the state.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sender = Sender(client, settings.stream)
    conditions: dict[str, dict[str, str]] = {url: {} for url in settings.urls}
    while True:
        worked = [_poll(url, conditions, sender, settings) for url in conditions]
        if settings.once:
            sys.exit(0 if all(worked) else 1)
        time.sleep(settings.every)


def _poll(
    url: str, conditions: dict[str, dict[str, str]], sender: Sender, settings: argparse.Namespace
) -> bool:
    try:
        with time_limit(settings.timeout):
            fetched = download(url, conditions[url], settings.max_bytes)
            items = items_of(url, fetched) if fetched else []
        sent = sender.send(items)
    except FeedError as error:
        _log(url, f"not read: {error}")
        return False
    except redis.RedisError as error:
        # A pipeline's error quotes the whole command before the cause.
        _log(url, f"not sent: {str(error).rpartition('caused error: ')[2]}")
        return False
    if fetched:
        # Only now, or items that failed to send would hide behind "not modified".
        conditions[url] = fetched.conditions
    _log(url, f"{sent} new of {len(items)} items" if fetched else "unchanged")
    return True


def _log(url: str, message: str) -> None:
    # Without its query, which may hold a key, and with nothing that a terminal would obey.
    line = f"{urlsplit(url)._replace(query='').geturl()}: {message}"
    print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line), file=sys.stderr)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "tagtide-feeds", description="Send the items of RSS and Atom feeds to a stream, each once."
    )
    add, variables = parser.add_argument, os.environ
    add("urls", nargs="+", metavar="URL", type=_url, help="a feed's address")
    add("--redis", metavar="URL", default=variables.get("TAGTIDE_REDIS"), help="the server")
    add(
        "--stream",
        metavar="NAME",
        default=variables.get("TAGTIDE_STREAM") or "tagtide",
        help="default: tagtide",
    )
    add("--once", action="store_true", help="poll once, and exit 1 if any feed failed")
    add(
        "--every",
        metavar="D",
        type=_duration,
        default="5m",
        help="pause between polls (default: 5m)",
    )
    add("--timeout", metavar="D", type=_duration, default="30s", help="for one feed (default: 30s)")
    add(
        "--max-bytes",
        metavar="N",
        type=_size,
        default=16 << 20,
        help="of one feed (default: 16 MiB)",
    )
    return parser


def _url(text: str) -> str:
    try:
        check_url(text)
    except FeedError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return text


def _duration(text: str) -> float:
    parts = re.fullmatch(r"(\d{1,5}(?:\.\d+)?)(ms|s|m|h)", text)
    if not parts or float(parts[1]) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a duration such as 500ms, 30s or 15m")
    return float(parts[1]) * _SECONDS[parts[2]]


def _size(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 1 << 30:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of bytes up to 1 GiB")
    return int(text)
