"""The route table, behind its guard."""

from collections.abc import Collection
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from tagtide.web.access import Power, Tokens
from tagtide.web.api import labels, models, review, streams, tagging, topics
from tagtide.web.desk import Desk
from tagtide.web.failures import Refusal
from tagtide.web.guard import Guard
from tagtide.web.openapi import describe_api
from tagtide.web.pages import pages
from tagtide.web.rendering import STATIC, refused
from tagtide.web.routing import Endpoint


def endpoints(has_project: bool = True) -> list[Endpoint]:
    parts = tagging, review, topics, labels, models, streams
    api = [each for part in parts for each in part.api.all if has_project or not each.needs_project]

    def openapi(desk: Desk) -> dict[str, Any]:
        """This description."""
        return describe_api(api)

    api.append(Endpoint("GET", "/v1/openapi.json", openapi, Power.ALL))
    return [*api, *(each for each in pages.all if has_project or not each.needs_project)]


def build_app(desk: Desk, tokens: Tokens, hosts: Collection[str] = ()) -> Guard:
    routes = [each.route(desk) for each in endpoints(desk.service.is_live)]
    static = Mount("/static", StaticFiles(directory=STATIC))
    app = Starlette(routes=[*routes, static], exception_handlers={HTTPException: _no_route})
    app.router.redirect_slashes = False
    return Guard(app, tokens, hosts)


def _no_route(request: Request, error: Any) -> Response:
    is_method = error.status_code == 405
    cause = "this address takes another method" if is_method else "there is nothing at this address"
    response = refused(request, Refusal(error.status_code, cause))
    response.headers.update(error.headers or {})
    return response
