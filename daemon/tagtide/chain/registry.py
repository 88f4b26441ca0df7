"""Finds installed plugins, and looks up what they offer by name."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache, cached_property
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, Generic, TypeVar

import pluggy

from tagtide.chain import hookspecs
from tagtide.chain.stages import Stage
from tagtide.errors import PluginError

T = TypeVar("T")


@dataclass(frozen=True)
class Origin:
    """An entry point's name, and the package that declares it."""

    plugin: str
    entry_point: EntryPoint | None = None

    @property
    def package(self) -> str:
        return self._release[0]

    @property
    def version(self) -> str:
        return self._release[1]

    @cached_property
    def _release(self) -> tuple[str, str]:
        # Read on demand: parsing a package's metadata is slow.
        distribution = self.entry_point.dist if self.entry_point else None
        return (distribution.name, distribution.version) if distribution else (self.plugin, "")


@dataclass(frozen=True)
class Entry(Generic[T]):
    kind: str
    name: str
    value: T
    origin: Origin


class Registry:
    def __init__(self) -> None:
        self.stages: list[Entry[type[Stage]]] = []
        self.chains: list[Entry[Path]] = []
        self.commands: list[Entry[Callable[..., None]]] = []
        self.formats: list[Entry[hookspecs.Format]] = []
        self.outputs: list[Entry[hookspecs.Output]] = []
        self.asked_fields: list[Entry[str]] = []
        self.broken: list[tuple[Origin, str]] = []

    def add(self, plugin: object, origin: Origin) -> None:
        """Register all that a module offers, or raise and register nothing."""
        manager = pluggy.PluginManager(hookspecs.PROJECT)
        manager.add_hookspecs(hookspecs)
        manager.register(plugin, origin.plugin)
        manager.check_pending()

        def offered(kind: str) -> list[Entry[Any]]:
            found = getattr(manager.hook, f"register_{kind}s")()
            return [Entry(kind, name, each[name], origin) for each in found for name in each]

        stages = [item for found in manager.hook.register_stages() for item in found.items()]
        chains, commands, formats, outputs = map(offered, ("chain", "command", "format", "output"))
        fields = [name for found in manager.hook.register_fields() for name in found]
        if not any((stages, chains, commands, formats, outputs, fields)):
            raise TypeError("it registers nothing; are its hooks marked with @hookimpl?")
        for name, stage in stages:
            if not (
                isinstance(stage, type) and issubclass(stage, Stage) and hasattr(stage, "kind")
            ):
                raise TypeError(f"{name!r} is not a subclass of a stage such as Tokenizer")
            if "name" in stage.__dataclass_fields__:
                raise TypeError(f"{name!r} has an option called name, which chains reserve")
        for entry in (*commands, *formats, *outputs):
            if not callable(entry.value):
                raise TypeError(f"its {entry.kind} {entry.name!r} is not a function")
        self.chains += [replace(chain, value=Path(chain.value)) for chain in chains]
        self.commands += commands
        self.formats += formats
        self.outputs += outputs
        self.asked_fields += [Entry("field", name, name, origin) for name in fields]
        self.stages += [Entry(stage.kind, name, stage, origin) for name, stage in stages]

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(entry.name for entry in self.asked_fields))

    def stage(self, kind: str, name: str) -> type[Stage]:
        kinds = {entry.kind for entry in self.stages if entry.name == name}
        if kinds and kind not in kinds:
            raise PluginError(f"{name!r} is a {' and a '.join(sorted(kinds))}, not a {kind}")
        return self.only(self.stages, kind, name)

    def chain(self, name: str) -> Path:
        return self.only(self.chains, "chain", name)

    def command(self, name: str) -> Callable[..., None]:
        return self.only(self.commands, "command", name)

    def name_of(self, stage: Stage) -> str:
        for entry in self.stages:
            if entry.value is type(stage):
                return entry.name
        raise PluginError(f"no plugin registers the class {type(stage).__qualname__}")

    def only(self, entries: Sequence[Entry[T]], kind: str, name: str) -> T:
        found = [entry for entry in entries if (entry.kind, entry.name) == (kind, name)]
        if len(found) > 1:
            packages = " and ".join(entry.origin.package for entry in found)
            raise PluginError(f"{packages} both register a {kind} {name!r}; uninstall one")
        if not found:
            known = choices(name, (entry.name for entry in entries if entry.kind == kind))
            failures = "".join(
                f"; the plugin {origin.plugin!r} of {origin.package} failed to load: {error}"
                for origin, error in self.broken
            )
            raise PluginError(f"no installed plugin has a {kind} named {name!r} {known}{failures}")
        return found[0].value


def choices(wrong: str, known: Iterable[str]) -> str:
    names = sorted(known)
    close = get_close_matches(wrong, names, n=1, cutoff=0.75)
    return f"(did you mean {close[0]!r}?)" if close else f"(known: {', '.join(names) or 'none'})"


@cache
def registry() -> Registry:
    """Every installed plugin. One that fails to load is recorded, and spoils nothing else."""
    installed = Registry()
    for entry_point in entry_points(group=hookspecs.PROJECT):
        origin = Origin(entry_point.name, entry_point)
        try:
            installed.add(entry_point.load(), origin)
        except (Exception, SystemExit) as error:
            installed.broken.append((origin, f"{type(error).__name__}: {error}"))
    return installed


def register(plugin: object) -> None:
    """Use a module, or any object with hooks, in this process without installing it."""
    registry().add(plugin, Origin(getattr(plugin, "__name__", type(plugin).__name__)))
