"""The route table, behind its guard."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from starlette.requests import Request
from starlette.routing import Route, Router
from starlette.types import Receive, Scope, Send

from tagtide.web.access import Power, Tokens
from tagtide.web.api import labels, models, review, streams, tagging, topics
from tagtide.web.desk import Desk
from tagtide.web.failures import Refusal
from tagtide.web.guard import Guard
from tagtide.web.openapi import describe_api
from tagtide.web.pages import pages
from tagtide.web.routing import Endpoint


def endpoints(has_project: bool = True) -> list[Endpoint]:
    parts = tagging, review, topics, labels, models, streams
    api = [each for part in parts for each in part.api.all if has_project or not each.needs_project]

    def openapi(desk: Desk) -> dict[str, Any]:
        """This description."""
        return describe_api(api)

    api.append(Endpoint("GET", "/v1/openapi.json", openapi, Power.ALL))
    return [*api, *(each for each in pages.all if has_project or not each.needs_project)]


@dataclass
class _Handler:
    """A plain ASGI app. Starlette's layers for exceptions cost more than tagging a headline."""

    endpoint: Endpoint
    desk: Desk

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self.endpoint.respond(Request(scope, receive), self.desk)
        await response(scope, receive, send)


def build_app(desk: Desk, tokens: Tokens, hosts: Collection[str] = ()) -> Guard:
    routes = [
        Route(each.path, _Handler(each, desk), methods=[each.method])
        for each in endpoints(desk.service.is_live)
    ]
    anything_else = Route("/{path:path}", _Handler(Endpoint("GET", "", _nowhere, Power.ALL), desk))
    return Guard(Router([*routes, anything_else]), tokens, hosts)


def _nowhere(desk: Desk, path: str) -> None:
    raise Refusal(404, "there is nothing at this address, or it takes another method")
