"""From a name to what should be checked: stages, each in a chain that suits it, and chains."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from tagtide.chain.options import describe_stage, nested_stages
from tagtide.chain.registry import Entry, Origin, choices, registry
from tagtide.chain.spec import load_chain
from tagtide.chain.stages import Chain
from tagtide.errors import ChainError, PluginError, TagtideError

_HOST = "default"


@dataclass(frozen=True)
class Subject:
    title: str
    kind: str  # of the stage under test, or "chain"
    chain: Chain
    installed: bool  # and so can be found by another process


def entries_named(name: str) -> list[Entry[Any]]:
    """The stages and chains of that name, and all those of a plugin or package of that name."""
    installed = registry()
    entries: list[Entry[Any]] = [*installed.stages, *installed.chains]
    found = [entry for entry in entries if entry.name == name or _is_called(entry.origin, name)]
    if not found and not broken_named(name):
        others: list[Entry[Any]] = [*installed.commands, *installed.formats, *installed.outputs]
        if any(_is_called(entry.origin, name) for entry in others):
            raise PluginError(f"{name} loads, but has no stage or chain to check")
        known = {n for e in entries for n in (e.name, e.origin.plugin, e.origin.package)}
        broken = "".join(f"; {o.plugin!r} failed to load: {e}" for o, e in installed.broken)
        raise PluginError(
            f"no stage, chain, plugin or package is named {name!r} {choices(name, known)}; "
            f"a new plugin must first be installed, with `pip install -e FOLDER`{broken}"
        )
    return found


def broken_named(name: str) -> list[tuple[Origin, str]]:
    return [(origin, error) for origin, error in registry().broken if _is_called(origin, name)]


def _is_called(origin: Origin, name: str) -> bool:
    def canonical(package: str) -> str:
        return re.sub(r"[-_.]+", "-", package).lower()

    return origin.plugin == name or canonical(origin.package) == canonical(name)


def subjects_of(entry: Entry[Any], options: Mapping[str, object]) -> list[Subject]:
    """A stage is tried with its defaults, and with each set of options that a chain gives it."""
    title, installed = f"{entry.kind} {entry.name}", entry.origin.entry_point is not None
    if entry.kind == "chain":
        return [Subject(title, entry.kind, load_chain(entry.name), installed)]
    registry().stage(entry.kind, entry.name)  # refuses a name that two plugins claim
    chains = {} if options else dict(_uses(entry))
    try:
        chains[""] = _hosted(entry, options)
    except ChainError as error:
        if not chains:
            advice = f"give options with --set, or register a chain that uses {entry.name!r}"
            raise ChainError(f"{error}; {advice}") from None
    distinct: dict[str, Subject] = {}
    for name, chain in chains.items():
        subject = Subject(
            f"{title} (as in {name})" if name else title, entry.kind, chain, installed
        )
        distinct.setdefault(repr(describe_stage(getattr(chain, entry.kind))), subject)
    found = list(distinct.values())
    return found if len(found) > 1 else [replace(found[0], title=title)]


def _hosted(entry: Entry[Any], options: Mapping[str, object]) -> Chain:
    prefix = f"{entry.kind}."
    settings = {prefix + key.removeprefix(prefix): value for key, value in options.items()}
    return load_chain(_HOST, {entry.kind: {"name": entry.name}, **settings})


def _uses(entry: Entry[Any]) -> Iterator[tuple[str, Chain]]:
    for name, chain in _working_chains():
        stages = [stage for outer in chain.stages().values() for stage in nested_stages(outer)]
        # A classifier may count on its chain's weighting. Other stages get the quickest chain.
        hosts = [chain] if entry.kind == "classifier" else [load_chain(_HOST), chain]
        for stage in (stage for stage in stages if type(stage) is entry.value):
            changes: dict[str, Any] = {"recipe": None, entry.kind: stage}
            for host in hosts:
                with suppress(ChainError):
                    yield name, replace(host, **changes)
                    break


def _working_chains() -> Iterator[tuple[str, Chain]]:
    for entry in registry().chains:
        try:
            chain = load_chain(entry.name)
        except TagtideError:
            continue  # reported when that chain is checked
        yield entry.name, chain
