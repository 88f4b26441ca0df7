"""A stage from its table of options, and back."""

import dataclasses
import reprlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import msgspec

from tagtide.chain.paths import describe_path, path_of
from tagtide.chain.registry import choices, registry
from tagtide.chain.stages import Stage
from tagtide.errors import ChainError, PluginError

S = TypeVar("S", bound=Stage)


def stage(base: type[S], name: str, /, **options: object) -> S:
    """An installed stage, for a plugin that builds on another's."""
    return build_stage(base, {"name": name, **options}, base.kind, None)


def build_stage(base: type[S], table: object, where: str, folder: Path | None) -> S:
    """`table` is a stage's name, or a mapping of `name` and options. Paths start at `folder`."""
    given = {"name": table} if isinstance(table, str) else table
    if not isinstance(given, Mapping) or not isinstance(given.get("name"), str):
        raise ChainError(f'{where} must name a {base.kind}, as in name = "..."')
    name = given["name"]
    try:
        stage = registry().stage(base.kind, name)
    except PluginError as error:
        raise PluginError(f"{where}: {error}") from None
    if not issubclass(stage, base):
        raise ChainError(f"{where}: {name!r} does not fit here; it must be a {base.__name__}")
    types = option_types(stage)
    options = {}
    for key, value in {**_stages_named_as_defaults(stage), **given}.items():
        if key in types:
            options[key] = _convert(value, types[key], f"{where}.{key}", folder)
        elif key != "name":
            raise ChainError(f"{where}.{key}: {name!r} has no such option {choices(key, types)}")
    try:
        return stage(**options)
    except (TypeError, ValueError) as error:
        raise ChainError(f"{where} ({name}): {error}") from None


def _stages_named_as_defaults(stage: type[Stage]) -> dict[str, str]:
    """`inner: Classifier = "nb"` lets a plugin default to a stage that it cannot import."""
    return {
        key: default
        for key, hint in option_types(stage).items()
        if isinstance(default := getattr(stage, key, None), str) and _stage_in(hint)
    }


def option_types(stage: type[Stage]) -> dict[str, Any]:
    hints = get_type_hints(stage, include_extras=True)
    return {field.name: hints[field.name] for field in dataclasses.fields(stage) if field.init}


def describe_stage(stage: Stage, with_files: bool = False) -> dict[str, Any]:
    """The table that builds `stage` again, with every default written out."""
    options = {key: _describe(getattr(stage, key), with_files) for key in option_types(type(stage))}
    return {"name": registry().name_of(stage), **options}


def nested_stages(stage: Stage) -> list[Stage]:
    """`stage`, and every stage among its options."""
    found = [stage]
    for key in option_types(type(stage)):
        value = getattr(stage, key)
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, Stage):
                found += nested_stages(item)
    return found


def _convert(value: object, hint: Any, where: str, folder: Path | None) -> object:
    inner = _stage_in(hint)
    if inner is None:
        try:
            return msgspec.convert(value, hint, dec_hook=lambda _, path: path_of(path, folder))
        except msgspec.ValidationError as error:
            raise ChainError(f"{where} = {reprlib.repr(value)}: {error}") from None
    if get_origin(hint) is list:
        items = value if isinstance(value, list) else [value]
        return [build_stage(inner, item, f"{where}.{n}", folder) for n, item in enumerate(items)]
    if value is None and type(None) in get_args(hint):
        return None
    return build_stage(inner, value, where, folder)


def _stage_in(hint: object) -> type[Stage] | None:
    for part in (hint, *get_args(hint)):
        if isinstance(part, type) and issubclass(part, Stage):
            return part
    return None


def _describe(value: object, with_files: bool) -> object:
    if isinstance(value, Stage):
        return describe_stage(value, with_files)
    if isinstance(value, list):
        return [_describe(item, with_files) for item in value]
    return msgspec.to_builtins(value, enc_hook=lambda path: describe_path(Path(path), with_files))
