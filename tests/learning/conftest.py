from types import SimpleNamespace

import pytest

from tagtide.chain.registry import registry
from tagtide.plugin import hookimpl, register


@pytest.fixture
def install(monkeypatch):
    """Registers stages for one test. With `alone`, they replace the installed recipes."""

    def add(alone=False, **stages):
        kept = [entry for entry in registry().stages if not (alone and entry.kind == "recipe")]
        monkeypatch.setattr(registry(), "stages", kept)

        @hookimpl
        def register_stages():
            return stages

        if stages:
            register(SimpleNamespace(register_stages=register_stages))

    return add
