"""Answers: JSON for programs, and pages for people."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
import msgspec
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.types import Scope

from tagtide.chain.topics import NONE, PATH
from tagtide.web.access import Power
from tagtide.web.failures import Refusal, failure
from tagtide.web.wording import Words

STATIC = Path(__file__).with_name("static")

# It is in each page, since the page that asks for a token can fetch nothing.
_STYLE = (STATIC.with_name("templates") / "console.css").read_text("utf-8")
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
POLICY = (
    f"default-src 'none'; script-src 'self'; style-src 'sha256-{_STYLE_HASH}'; img-src data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


class Page:
    def __init__(self, template: str, **values: Any) -> None:
        self.template, self.values = template, values


def is_api(scope: Scope) -> bool:
    return bool(scope["path"].startswith("/v1/"))


def words_of(request: Request) -> Words:
    return Words.accepted(request.headers.get("accept-language", ""))


def as_json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def rendered(request: Request, page: Page, status: int = 200, **common: Any) -> Response:
    words, query = words_of(request), dict(request.query_params)

    def link(path: str = "", **changes: object) -> str:
        """With no path, this page with some of its query changed."""
        kept = {name: v for name, v in (({} if path else query) | changes).items() if v}
        return f"{path or request.scope['path']}?{urlencode(kept)}".rstrip("?")

    def topic(name: str) -> str:
        return words("None of the topics") if name == NONE else name.replace(PATH, " › ")

    may = {each.name for each in request.scope.get("power", Power.NONE)}
    shared = {"_": words, "link": link, "topic": topic, "may": may, "query": query}
    template = _templates.get_template(f"{page.template}.html")
    text = template.render(shared | common | page.values, path=request.scope["path"])
    return HTMLResponse(text, status)


def refused(request: Request, refusal: Refusal) -> Response:
    why, status = failure(refusal, words_of(request)), refusal.status
    if is_api(request.scope) or "text/html" not in request.headers.get("accept", ""):
        response = as_json(why, status)
    else:
        values = {"why": why, "status": status, "is_wrong": "wrong_token" in request.scope}
        page = Page("sign_in" if status == 401 else "failure", **values)
        response = rendered(request, page, status, project=request.scope.get("project"))
        if status == 401 and request.headers.get("sec-fetch-site") == "cross-site":
            # A link from another site brings no cookie. Asked again from here, it does.
            response.headers["refresh"] = "0"
    if status == 401:
        response.headers["www-authenticate"] = "Bearer"
    return response


def _pieces(text: str, marks: Sequence[tuple[int, int]]) -> Iterator[tuple[str, str]]:
    """What comes before each mark, and what it marks."""
    at = 0
    for start, end in [*marks, (len(text), len(text))]:
        yield text[at:start], text[start:end]
        at = end


def _moment(when: float | str) -> str:
    """From Unix time or an entry's ID, which need not be a time at all."""
    try:
        seconds = int(when.partition("-")[0]) / 1000 if isinstance(when, str) else when
        return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds") if seconds else ""
    except (ValueError, OverflowError, OSError):
        return ""


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {"style": Markup(_STYLE), "NONE": NONE, "PATH": PATH}
_templates.filters |= {
    "number": "{:,}".format,
    "percent": lambda share, digits=0: (
        f"{share:.{digits}%}" if isinstance(share, float | int) else "–"
    ),
    "pieces": _pieces,
    "moment": _moment,
}
