"""Sentence embeddings, which know that two texts are alike when they share no word."""

from pathlib import Path

from tagtide.plugin import Stage, hookimpl
from tagtide_embeddings.classifier import Embeddings


@hookimpl
def register_stages() -> dict[str, type[Stage]]:
    return {"embeddings": Embeddings}


@hookimpl
def register_chains() -> dict[str, Path]:
    return {"embeddings": Path(__file__).with_name("chain.toml")}
