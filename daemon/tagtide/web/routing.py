"""From a typed function to a route. Its parameters are the query of a GET, or else a JSON body."""

import inspect
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar, get_type_hints

import msgspec
from msgspec import Meta
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from tagtide.web.access import Power
from tagtide.web.desk import Desk
from tagtide.web.failures import Refusal, refusal_for
from tagtide.web.rendering import Page, as_json, refused, rendered, words_of

F = TypeVar("F", bound=Callable[..., Any])

BODY_BYTES, DOCUMENTS_BYTES, UPLOAD_BYTES = 1 << 20, 32 << 20, 256 << 20

Name = Annotated[str, Meta(min_length=1, max_length=200)]
Phrase = Annotated[str, Meta(max_length=200)]
Key = Annotated[str, Meta(pattern=r"^[0-9a-f]{16}$")]
EntryId = Annotated[str, Meta(pattern=r"^([0-9]{1,19}-[0-9]{1,19})?$")]
Limit = Annotated[int, Meta(ge=1, le=500)]
Offset = Annotated[int, Meta(ge=0, le=10**9)]

_GIVEN = "desk", "words", "power", "file"  # the parameters that the caller does not send by name


class Download(NamedTuple):
    name: str
    data: bytes


@dataclass
class Endpoint:
    method: str
    path: str
    function: Callable[..., Any]
    power: Power  # any one of these
    is_job: bool = False  # it answers at once, with a job to follow
    needs_project: bool = True
    limit: int = BODY_BYTES

    @cached_property
    def hints(self) -> dict[str, Any]:
        return get_type_hints(self.function, include_extras=True)

    @cached_property
    def arguments(self) -> type[msgspec.Struct]:
        fields: list[Any] = [
            (name, self.hints[name], *[each.default] * (each.default is not each.empty))
            for name, each in inspect.signature(self.function).parameters.items()
            if name not in _GIVEN
        ]
        title = self.function.__name__.title().replace("_", "") + "Request"
        return msgspec.defstruct(title, fields, kw_only=True, forbid_unknown_fields=self.has_json)

    @cached_property
    def is_quick(self) -> bool:
        """It runs in the event loop, and all others in threads."""
        return inspect.iscoroutinefunction(self.function)

    @cached_property
    def has_json(self) -> bool:
        return self.method != "GET" and "file" not in self.hints

    async def respond(self, request: Request, desk: Desk) -> Response:
        request.scope["project"] = desk.name
        try:
            if not request.scope["power"] & self.power:
                raise Refusal(403, "this token is not allowed to do that")
            values = await self._values(request, desk)
            work = self.function(**values) if self.is_quick else self._run(request, desk, values)
            return self._response(request, desk, await work)
        except ClientDisconnect:
            return Response(status_code=400)
        except Exception as error:
            return refused(request, refusal_for(error))

    async def _values(self, request: Request, desk: Desk) -> dict[str, Any]:
        try:
            if self.has_json:
                body = await read_body(request, self.limit) or b"{}"
                given = msgspec.json.decode(body, type=self.arguments, strict=False)
            else:
                query = {name: value for name, value in request.query_params.items() if value}
                given = msgspec.convert(query | request.path_params, self.arguments, strict=False)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise Refusal(400, f"the request is not valid: {error}") from None
        values = msgspec.structs.asdict(given) | {"desk": desk}
        if "words" in self.hints:
            values["words"] = words_of(request)
        if "power" in self.hints:
            values["power"] = request.scope["power"]
        return values

    async def _run(self, request: Request, desk: Desk, values: dict[str, Any]) -> Any:
        work = partial(desk.explained, self.function, values)
        if "file" in self.hints:
            folder = tempfile.TemporaryDirectory(prefix="tagtide-")
            try:
                # The name says only what the format is.
                name = re.sub(r"[^\w.-]", "_", values["name"])[-60:].lstrip(".") or "upload"
                values["file"] = Path(folder.name, name)
                with values["file"].open("wb") as file:
                    await _receive(request, UPLOAD_BYTES, file.write)
            except BaseException:
                folder.cleanup()
                raise
            work = partial(_then_remove, work, folder)
        if self.is_job:
            return desk.jobs.start(self.function.__name__, work).report(words_of(request))
        return await run_in_threadpool(work)

    def _response(self, request: Request, desk: Desk, result: Any) -> Response:
        if isinstance(result, Page):
            return rendered(request, result, project=desk.name, jobs=desk.jobs.running())
        if isinstance(result, Download):
            named = {"content-disposition": f'attachment; filename="{result.name}"'}
            return Response(result.data, media_type="application/octet-stream", headers=named)
        return result if isinstance(result, Response) else as_json(result, 200 + 2 * self.is_job)


@dataclass
class Endpoints:
    prefix: str = ""
    all: list[Endpoint] = field(default_factory=list)

    def __call__(
        self, method: str, path: str, power: Power = Power.MANAGE, **options: Any
    ) -> Callable[[F], F]:
        def add(function: F) -> F:
            self.all.append(Endpoint(method, self.prefix + path, function, power, **options))
            return function

        return add


async def read_body(request: Request, limit: int) -> bytes:
    chunks: list[bytes] = []
    await _receive(request, limit, chunks.append)
    return b"".join(chunks)


async def _receive(request: Request, limit: int, take: Callable[[bytes], object]) -> None:
    size, declared = 0, int(dict(request.scope["headers"]).get(b"content-length", 0))
    more = declared <= limit
    while more and size <= limit:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        size, more = size + len(message["body"]), message.get("more_body", False)
        take(message["body"])
    if size > limit or declared > limit:
        raise Refusal(413, f"the body is over the limit of {limit / 2**20:g} MiB")


def _then_remove(work: Callable[[], Any], folder: "tempfile.TemporaryDirectory[str]") -> Any:
    with folder:
        try:
            return work()
        except Exception as error:
            refusal = refusal_for(error)
            cause = str(refusal).replace(f"{folder.name}/", "")
            raise Refusal(refusal.status, cause, refusal.step) from None
