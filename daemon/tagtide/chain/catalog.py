"""What is installed, as plain data: all that plugins offer, and what is broken."""

import dataclasses
from collections.abc import Callable, Container
from functools import partial
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from tagtide.chain.options import describe_stage, option_types
from tagtide.chain.registry import Entry, registry
from tagtide.chain.spec import load_chain
from tagtide.chain.stages import KINDS, Stage
from tagtide.errors import PluginError

Record = dict[str, Any]

_BOUNDS = {"gt": ">", "ge": ">=", "lt": "<", "le": "<="}


def catalog(taken: Container[str] = ()) -> dict[str, list[Record]]:
    """`taken` has the names of the built-in commands."""
    installed = registry()
    broken = [
        {"plugin": origin.plugin, "package": origin.package, "error": error}
        for origin, error in installed.broken
    ]

    def described(entries: list[Entry[Any]], describe: Callable[[str], Record]) -> list[Record]:
        records = []
        for entry in sorted(entries, key=lambda entry: entry.name):
            origin = {"plugin": entry.origin.plugin, "package": entry.origin.package}
            try:
                records.append({"name": entry.name, **describe(entry.name), **origin})
            except Exception as error:
                broken.append({**origin, "error": f"its {entry.kind} {entry.name!r}: {error}"})
        return records

    stages = [
        record
        for kind in KINDS
        for record in described(
            [e for e in installed.stages if e.kind == kind], partial(_stage, kind)
        )
    ]
    return {
        "stages": stages,
        "chains": described(installed.chains, _chain),
        "commands": described(installed.commands, partial(_command, taken)),
        "formats": described(installed.formats, partial(_function, installed.formats)),
        "fields": described(installed.asked_fields, lambda _: {"description": ""}),
        "outputs": described(installed.outputs, partial(_function, installed.outputs)),
        "broken": broken,
    }


def _command(taken: Container[str], name: str) -> Record:
    if name in taken:
        raise PluginError("a built-in command has that name, and is run in its place")
    return _function(registry().commands, name)


def _function(entries: list[Entry[Any]], name: str) -> Record:
    return {"description": _summary(registry().only(entries, entries[0].kind, name))}


def _summary(documented: object) -> str:
    return (documented.__doc__ or "").strip().partition("\n")[0]


def _chain(name: str) -> Record:
    chain = load_chain(name)
    stages = {kind: registry().name_of(stage) for kind, stage in chain.stages().items()}
    return {"description": chain.description, "stages": stages}


def _stage(kind: str, name: str) -> Record:
    stage = registry().stage(kind, name)
    fields = {field.name: field for field in dataclasses.fields(stage)}
    options = [_option(fields[key], hint) for key, hint in option_types(stage).items()]
    summary = _summary(stage)
    # With no docstring, dataclasses makes one from the signature.
    description = "" if summary.startswith(f"{stage.__name__}(") else summary
    return {"kind": kind, "description": description, "options": options}


def _option(field: dataclasses.Field[Any], hint: Any) -> Record:
    factory = field.default_factory
    default = field.default if factory is dataclasses.MISSING else factory()
    required = default is dataclasses.MISSING
    return {
        "name": field.name,
        "type": _type_name(hint),
        "required": required,
        "default": None if required else msgspec.to_builtins(_plain(default), enc_hook=str),
    }


def _plain(value: object) -> object:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return describe_stage(value) if isinstance(value, Stage) else value


def _type_name(hint: Any) -> str:
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated:
        bounds = [
            f"{sign} {getattr(meta, key):,}"
            for meta in parts[1:]
            for key, sign in _BOUNDS.items()
            if getattr(meta, key, None) is not None
        ]
        return f"{_type_name(parts[0])} {' and '.join(bounds)}".strip()
    if origin is Literal:
        return " | ".join(msgspec.json.encode(part).decode() for part in parts)
    if origin in (Union, UnionType):
        return " | ".join(_type_name(part) for part in parts if part is not NoneType)
    if origin:
        return f"{origin.__name__}[{', '.join(map(_type_name, parts))}]"
    if isinstance(hint, type) and issubclass(hint, Stage):
        return hint.kind
    return "path" if hint is Path else str(getattr(hint, "__name__", hint))
