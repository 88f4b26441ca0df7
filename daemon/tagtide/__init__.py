"""Tag news by topic: `train` a model or `load` one, then `model.tag(texts)`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tagtide.chain.document import Document
    from tagtide.chain.model import Model, Tag, load
    from tagtide.errors import TagtideError
    from tagtide.evaluation.scores import evaluate
    from tagtide.learning.training import train

__all__ = ["Document", "Model", "Tag", "TagtideError", "evaluate", "load", "train"]

# Imported on first use, so that `tagtide --help` does not wait for numba.
_HOMES = {
    "Document": "chain.document",
    "Model": "chain.model",
    "Tag": "chain.model",
    "TagtideError": "errors",
    "evaluate": "evaluation.scores",
    "load": "chain.model",
    "train": "learning.training",
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'tagtide' has no attribute {name!r}")
    return getattr(import_module(f"tagtide.{_HOMES[name]}"), name)
