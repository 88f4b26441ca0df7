"""Downloads a feed over HTTP, within limits of size and time."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

import requests
from urllib3.exceptions import HTTPError, IncompleteRead

_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class FeedError(Exception):
    """One feed cannot be read just now. The others can."""


class Download(NamedTuple):
    body: bytes
    address: str  # after any redirects
    conditions: dict[str, str]  # headers that ask for the feed only if it has changed since
    content_type: str = ""


def check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise FeedError(f"it is not a URL ({error})") from None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise FeedError("only http:// and https:// addresses are followed")
    if "@" in parts.netloc:
        raise FeedError("an address with a user name or password is not supported")


def download(url: str, conditions: dict[str, str], max_bytes: int) -> Download | None:
    """The feed, or None if it has not changed."""
    check_url(url)
    headers = {"User-Agent": "tagtide-feeds", **conditions}
    try:
        with requests.get(url, headers=headers, stream=True, hooks={"response": _vet}) as response:
            if response.status_code == HTTPStatus.NOT_MODIFIED:
                return None
            if response.status_code >= HTTPStatus.MULTIPLE_CHOICES:
                raise FeedError(f"the server answered {response.status_code} {response.reason}")
            body = bytearray()
            for chunk in response.iter_content(1 << 16):
                body += chunk
                if len(body) > max_bytes:
                    raise FeedError(
                        f"it is over the limit of {max_bytes:,} bytes; raise --max-bytes"
                    )
    except (OSError, HTTPError, ValueError) as error:
        raise FeedError(_cause(error)) from None
    given = response.headers
    conditions = {ask: given[name] for name, ask in _CONDITIONS.items() if name in given}
    return Download(bytes(body), response.url, conditions, given.get("Content-Type", ""))


def _vet(response: requests.Response, **_: object) -> None:
    if response.is_redirect:
        response.close()  # or its body would be read, however long
        check_url(urljoin(response.url, response.headers["Location"]))


def _cause(error: BaseException) -> str:
    """The innermost, since those around it quote the address with its query."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return "the server broke off part-way" if isinstance(error, IncompleteRead) else str(error)


class _OutOfTime(BaseException):
    """Not an Exception, which the parser would take for a flaw in the feed."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """A socket's own timeout would not end a server that drips, or a slow parse."""

    def expire(*_: object) -> None:
        raise _OutOfTime

    signal.signal(signal.SIGALRM, expire)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, seconds)
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except _OutOfTime:
        raise FeedError(
            f"it took longer than the limit of {seconds:g} s; raise --timeout"
        ) from None
