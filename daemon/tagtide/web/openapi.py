"""The API's description, from the types of its functions."""

import inspect
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import msgspec

from tagtide.web.access import Power
from tagtide.web.failures import Failure
from tagtide.web.jobs import JobReport
from tagtide.web.routing import UPLOAD_BYTES, Download, Endpoint

_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_TOKENS = {Power.TAG: "tag_token", Power.REVIEW: "review_token"}


def describe_api(endpoints: Sequence[Endpoint]) -> dict[str, Any]:
    kinds = [Failure, JobReport, *(k for e in endpoints for k in (e.arguments, e.hints["return"]))]
    kinds = [kind for kind in kinds if kind is not Download]
    listed, components = msgspec.json.schema_components(
        kinds, ref_template="#/components/schemas/{name}"
    )
    schemas, paths = dict(zip(kinds, listed, strict=True)), dict[str, dict[str, Any]]()
    for each in endpoints:
        operation = _about(each) | _asked(each, components) | {"responses": _answers(each, schemas)}
        paths.setdefault(each.path, {})[each.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "tagtide", "version": version("tagtide")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _about(endpoint: Endpoint) -> dict[str, Any]:
    summary, _, more = (inspect.getdoc(endpoint.function) or "").partition("\n\n")
    tokens = ["token", *(name for power, name in _TOKENS.items() if power in endpoint.power)]
    return {
        "operationId": endpoint.function.__name__,
        "tags": [endpoint.function.__module__.rpartition(".")[2]],
        "summary": summary,
        "description": f"{more}\n\nAllowed with: {', '.join(tokens)}.".strip(),
    }


def _asked(endpoint: Endpoint, components: dict[str, Any]) -> dict[str, Any]:
    name = endpoint.arguments.__name__
    if endpoint.has_json:
        content = _json({"$ref": f"#/components/schemas/{name}"})
        return {"requestBody": {"description": _at_most(endpoint.limit), "content": content}}
    fields = components.pop(name)
    parameters = [
        {"name": field, "required": field in fields["required"], "schema": schema}
        | {"in": "path" if f"{{{field}}}" in endpoint.path else "query"}
        for field, schema in fields["properties"].items()
    ]
    upload = {"description": _at_most(UPLOAD_BYTES), "required": True, "content": _BYTES}
    return {"parameters": parameters} | (
        {"requestBody": upload} if "file" in endpoint.hints else {}
    )


def _answers(endpoint: Endpoint, schemas: dict[Any, Any]) -> dict[str, Any]:
    kind, failed = endpoint.hints["return"], _json(schemas[Failure])
    content = _BYTES if kind is Download else _json(schemas[kind])
    answers = {"200": {"description": "Done", "content": content}}
    if endpoint.is_job:
        result = {"properties": {"result": {"anyOf": [schemas[kind], {"type": "null"}]}}}
        job = _json({"allOf": [schemas[JobReport], result]})
        answers = {"202": {"description": "Begun: follow it at /v1/jobs/{id}", "content": job}}
    return answers | {"default": {"description": "Refused or failed", "content": failed}}


def _json(schema: Any) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}


def _at_most(limit: int) -> str:
    return f"At most {limit >> 20} MiB"
