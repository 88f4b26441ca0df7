"""Writes a new plugin: an installable package with one working stage, a chain and a test."""

import re
import shutil
import tomllib
from pathlib import Path
from string import Template
from typing import Any

import tomli_w

from tagtide.chain.registry import Entry, choices, registry
from tagtide.chain.spec import chain_file
from tagtide.chain.stages import KINDS
from tagtide.errors import PluginError

_TEMPLATES = Path(__file__).with_name("templates")
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*")
_RESERVED = {"none", "plugins"}  # "no stage" in a chain, and the built-ins' own package


def write_plugin(kind: str, name: str, parent: Path) -> Path:
    """Create the folder `name` in `parent`, whole or not at all."""
    if kind not in KINDS:
        raise PluginError(f"{kind!r} is not a kind of stage {choices(kind, KINDS)}")
    _check_name(name)
    files, folder = _files(kind, name), parent / name
    try:
        folder.mkdir()
    except FileExistsError:
        raise PluginError(f"{folder} already exists; choose another name or move it") from None
    try:
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, "utf-8")
    except BaseException:
        shutil.rmtree(folder)
        raise
    return folder


def _check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise PluginError(
            f"{name!r} cannot name a package; start with a letter, and use only ASCII letters, "
            "digits, - and _, as in my-idea"
        )
    if name.lower() in _RESERVED:
        raise PluginError(f"the name {name!r} is reserved; choose another")
    entries: list[Entry[Any]] = [*registry().stages, *registry().chains]
    for entry in entries:
        if name in (entry.name, entry.origin.plugin):
            raise PluginError(f"{entry.origin.package} already uses {name!r}; choose another name")


def _files(kind: str, name: str) -> dict[str, str]:
    words = re.split("[-_]", name.lower())
    package = "-".join(words if words[0] == "tagtide" and words[1:] else ["tagtide", *words])
    module = package.replace("-", "_")
    title = "".join(map(str.capitalize, words))
    # The suffix keeps it apart from the names that the template imports.
    class_name = title if title.endswith(kind.title()) and words[1:] else title + kind.title()
    values = {"kind": kind, "name": name, "package": package, "module": module, "Class": class_name}

    def filled(*templates: str) -> str:
        texts = [(_TEMPLATES / f"{each}.template").read_text("utf-8") for each in templates]
        return Template("\n\n".join(texts)).substitute(values)

    return {
        "pyproject.toml": filled("pyproject.toml"),
        "README.md": filled("README.md"),
        f"src/{module}/__init__.py": filled(f"{kind}.py", "hooks.py"),
        f"src/{module}/chain.toml": _chain(kind, name),
        f"tests/test_{module}.py": filled("test.py"),
    }


def _chain(kind: str, name: str) -> str:
    table = tomllib.loads(chain_file("default").read_text("utf-8"))
    description = f"The default chain with the {kind} {name}"
    return tomli_w.dumps({**table, "name": name, "description": description, kind: {"name": name}})
