"""A chain as written: which stages, with which options."""

import tomllib
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from tagtide.chain.options import build_stage, describe_stage, nested_stages
from tagtide.chain.paths import Override
from tagtide.chain.registry import choices, registry
from tagtide.chain.stages import KINDS, Chain
from tagtide.errors import ChainError, PluginError

# What a chain gets for a stage that it does not name.
_USUAL = {"reader": "news", "tokenizer": "jieba"}
_NO_STAGE = "none"


def chain_table(chain: Chain, with_files: bool = False) -> dict[str, Any]:
    """The table that builds `chain` again: on any machine, if it is `with_files`."""
    stages = {kind: describe_stage(stage, with_files) for kind, stage in chain.stages().items()}
    return {"name": chain.name, "description": chain.description, **stages}


def chain_packages(chain: Chain) -> dict[str, str]:
    """The version of each package whose stages the chain uses."""
    used = {type(stage) for outer in chain.stages().values() for stage in nested_stages(outer)}
    origins = [entry.origin for entry in registry().stages if entry.value in used]
    return dict(sorted({origin.package: origin.version for origin in origins}.items()))


def build_chain(table: Mapping[str, Any], folder: Path | None = None) -> Chain:
    for key in table.keys() - {"name", "description", *KINDS}:
        raise ChainError(f"{key} is not a part of a chain {choices(key, KINDS)}")
    if table.get("classifier", _NO_STAGE) == _NO_STAGE:
        raise ChainError('it has no classifier; add a [classifier] table with name = "..."')
    stages: dict[str, Any] = {
        kind: build_stage(KINDS[kind], given, kind, folder)
        for kind, given in {**_USUAL, **table}.items()
        if kind in KINDS and (given != _NO_STAGE or kind in _USUAL)
    }
    name, description = table.get("name", "custom"), table.get("description", "")
    return checked(Chain(name=str(name), description=str(description), **stages))


def checked(chain: Chain) -> Chain:
    """Let each stage refuse the company that it is in."""
    for kind, outer in chain.stages().items():
        for stage in nested_stages(outer):
            try:
                stage.check(chain)
            except ValueError as error:
                raise ChainError(f"{kind} ({registry().name_of(stage)}): {error}") from None
    return chain


def chain_file(source: str | PathLike[str]) -> Path:
    """The TOML of an installed chain, or the user's own."""
    return Path(source) if names_a_file(source) else registry().chain(str(source))


def names_a_file(source: str | PathLike[str]) -> bool:
    return not isinstance(source, str) or "/" in source or source.lower().endswith(".toml")


def load_chain(
    source: "str | PathLike[str] | Chain", overrides: Mapping[str, object] | None = None
) -> Chain:
    """Build and check a chain. `overrides` maps paths such as `classifier.c` to values."""
    if isinstance(source, Chain):
        table, folder, title = chain_table(source), None, source.name
    else:
        path = chain_file(source)
        title, folder = str(source), path.absolute().parent
        table = {"name": Path(source).stem, **read_toml(path, "chain")}
    try:
        for where, value in (overrides or {}).items():
            _override(table, where, value)
        return build_chain(table, folder)
    except (ChainError, PluginError) as error:
        raise type(error)(f"chain {title}: {error}") from None


def parse_overrides(settings: Iterable[str]) -> dict[str, object]:
    """`stage.option=value` strings. A value is TOML, or else a bare string."""
    overrides: dict[str, object] = {}
    for setting in settings:
        where, equals, value = setting.partition("=")
        if not equals:
            raise ChainError(f"{setting!r} is not of the form stage.option=value")
        try:
            overrides[where.strip()] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            overrides[where.strip()] = value.strip()
    return overrides


def read_toml(path: Path, what: str) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise ChainError(f"cannot read the {what} {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise ChainError(f"the {what} {path} is not valid UTF-8 TOML: {error}") from None


def _override(table: Any, where: str, value: object) -> None:
    *parents, last = [int(key) if key.isdecimal() else key for key in where.split(".")]
    if isinstance(value, str | PathLike):
        value = Override(fspath(value))
    elif isinstance(value, Real) and not isinstance(value, bool):  # numpy's, from a grid search
        value = int(value) if isinstance(value, Integral) else float(value)
    try:
        for key in parents:
            if isinstance(table, dict) and key not in table:
                table[key] = _USUAL.get(str(key), {})
            if isinstance(table[key], str):
                table[key] = {"name": table[key]}
            table = table[key]
        table[last] = value
    except (LookupError, TypeError):
        raise ChainError(f"it has no {where} to set") from None
