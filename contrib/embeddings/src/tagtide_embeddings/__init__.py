"""Sentence embeddings, which know that two texts are alike when they share no word."""

from collections.abc import Callable
from pathlib import Path

from tagtide.plugin import Stage, hookimpl
from tagtide_embeddings.classifier import Embeddings
from tagtide_embeddings.encoder import fetch_encoder
from tagtide_embeddings.teacher import EncoderTeacher


@hookimpl
def register_stages() -> dict[str, type[Stage]]:
    return {"embeddings": Embeddings, "encoder": EncoderTeacher}


@hookimpl
def register_chains() -> dict[str, Path]:
    return {"embeddings": Path(__file__).with_name("chain.toml")}


@hookimpl
def register_commands() -> dict[str, Callable[..., None]]:
    return {"fetch-encoder": fetch_encoder}
