"""Downloads a feed over HTTP, within limits of size and time."""

import gzip
import signal
import string
import urllib.request
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.client import HTTPException
from typing import IO, Any, NamedTuple
from urllib.error import HTTPError, URLError
from urllib.parse import quote, urlsplit

_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class FeedError(Exception):
    """One feed cannot be read just now. The others can."""


class Download(NamedTuple):
    body: bytes
    content_type: str
    conditions: dict[str, str]  # headers that ask for the feed only if it has changed since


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
    headers = {"User-Agent": "tagtide-feeds", "Accept-Encoding": "gzip", **conditions}
    try:
        request = urllib.request.Request(_encoded(url), headers=headers)
        with urllib.request.build_opener(_Redirects).open(request) as response:
            zipped = response.headers.get("Content-Encoding", "").lower() == "gzip"
            body = (gzip.GzipFile(fileobj=response) if zipped else response).read(max_bytes + 1)
            if len(body) > max_bytes:
                raise FeedError(f"it is over the limit of {max_bytes:,} bytes; raise --max-bytes")
            if response.length:
                raise FeedError("the server broke off part-way")
    except HTTPError as error:
        error.close()
        if error.code == HTTPStatus.NOT_MODIFIED:
            return None
        raise FeedError(f"the server answered {error.code} {error.reason}") from None
    except URLError as error:
        raise FeedError(str(error.reason)) from None
    except (OSError, HTTPException, EOFError, ValueError, zlib.error) as error:
        raise FeedError(f"{type(error).__name__}: {error}") from None
    given = response.headers
    conditions = {ask: given[name] for name, ask in _CONDITIONS.items() if name in given}
    return Download(body, given.get("Content-Type", ""), conditions)


def _encoded(url: str) -> str:
    parts = urlsplit(url)
    path, query = (quote(part, safe=string.punctuation) for part in (parts.path, parts.query))
    return parts._replace(
        netloc=parts.netloc.encode("idna").decode(), path=path, query=query
    ).geturl()


class _Redirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(
        self, req: Any, fp: IO[bytes], code: int, msg: str, headers: Any, newurl: str
    ) -> urllib.request.Request | None:
        fp.close()  # or urllib would read a redirect's body, however long
        check_url(newurl)
        return super().redirect_request(req, fp, code, msg, headers, newurl)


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
