"""Stands before every route: refuses other hosts and origins, and finds the caller's power."""

from collections.abc import Collection
from urllib.parse import parse_qs, urlencode

from starlette.requests import Request, cookie_parser
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tagtide.web.access import SIGN_IN_SECONDS, Power, Tokens
from tagtide.web.failures import Refusal
from tagtide.web.rendering import POLICY, is_api, refused
from tagtide.web.routing import read_body

_OWN_NAMES = "localhost", "127.0.0.1", "[::1]"
_ALWAYS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]
_FOR_BROWSERS = [
    *_ALWAYS,
    (b"content-security-policy", POLICY.encode()),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
]
_SIGN_IN_BYTES = 4096
_NO_TOKEN = "a valid token is needed; send the header Authorization: Bearer TOKEN"


class Guard:
    def __init__(self, app: ASGIApp, tokens: Tokens, hosts: Collection[str]) -> None:
        self._app, self._tokens = app, tokens
        self._hosts = {_name_of(host.encode()) for host in (*_OWN_NAMES, *hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        # A browser never adds this header of its own accord.
        added = _ALWAYS if b"authorization" in headers and is_api(scope) else _FOR_BROWSERS

        async def send_guarded(message: Message) -> None:
            if "headers" in message:
                message["headers"] = [*message["headers"], *added]
            await send(message)

        try:
            self._check_place(scope, headers)
            scope["power"] = self._power(scope, headers)
            door = None if is_api(scope) else await self._door(Request(scope, receive))
            if not door and not scope["power"]:
                raise Refusal(401, _NO_TOKEN)
        except Refusal as refusal:
            door = refused(Request(scope), refusal)
        await (door or self._app)(scope, receive, send_guarded)

    def _check_place(self, scope: Scope, headers: dict[bytes, bytes]) -> None:
        host, origin = headers.get(b"host", b""), headers.get(b"origin")
        if _name_of(host) not in self._hosts:
            raise Refusal(400, "this host name is unknown; add it to the setting allowed_hosts")
        is_foreign = headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site")
        is_link = is_foreign and headers.get(b"sec-fetch-dest") == b"document" and not is_api(scope)
        if (origin and origin.partition(b"://")[2] != host) or (is_foreign and not is_link):
            raise Refusal(403, "requests from other origins are refused")

    def _power(self, scope: Scope, headers: dict[bytes, bytes]) -> Power:
        if given := headers.get(b"authorization"):
            scheme, _, token = given.partition(b" ")
            if scheme.lower() == b"bearer":  # a proxy may have a sign-in of its own
                return self._tokens.power_of(token.strip())
        if scope["method"] not in ("GET", "HEAD") and b"origin" not in headers:
            return Power.NONE  # a browser would have said where it came from
        cookies = cookie_parser(headers.get(b"cookie", b"").decode("latin-1"))
        return self._tokens.power_of_cookie(cookies.get(_cookie_name(headers[b"host"]), ""))

    async def _door(self, request: Request) -> Response | None:
        """Signing in, by the link or the form, and out."""
        path, query = request.scope["path"], dict(request.query_params)
        cookie, is_post = _cookie_name(request.headers["host"].encode()), request.method == "POST"
        if path == "/sign-out" and is_post and request.scope["power"]:
            response = RedirectResponse("/", 303)
            response.delete_cookie(cookie)
            return response
        if path == "/sign-in" and is_post:
            form = parse_qs((await read_body(request, _SIGN_IN_BYTES)).decode(errors="replace"))
            path, query = "/", {"token": form.get("token", [""])[0]}
        if "token" not in query:
            return None
        token = query.pop("token").strip().encode()
        if not self._tokens.power_of(token):
            request.scope["wrong_token"] = True
            raise Refusal(401, _NO_TOKEN)
        # One plain word, so that no link can lead on to another site.
        path = path if path[1:].isalpha() else "/"
        response = RedirectResponse(f"{path}?{urlencode(query)}".rstrip("?"), 303)
        is_secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
        value = self._tokens.cookie_for(token)
        response.set_cookie(
            cookie, value, SIGN_IN_SECONDS, secure=is_secure, httponly=True, samesite="strict"
        )
        return response


def _name_of(host: bytes) -> bytes:
    name, _, port = host.rpartition(b":")
    return (name if port.isdigit() else host).lower()


def _cookie_name(host: bytes) -> str:
    """Two consoles on one machine each keep their own."""
    port = host.rpartition(b":")[2]
    return f"tagtide{port.decode() if port.isdigit() else ''}"
