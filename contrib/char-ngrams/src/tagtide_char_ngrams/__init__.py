"""Character n-grams: terms for any language, with no dictionary."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from tagtide.plugin import Chain, Stage, Tokenizer, hookimpl


class CharNgrams(Tokenizer):
    """Every run of `shortest` to `longest` characters."""

    shortest: Annotated[int, Meta(ge=1)] = 1
    longest: Annotated[int, Meta(ge=1, le=8)] = 2

    def check(self, chain: Chain) -> None:
        if self.shortest > self.longest:
            raise ValueError(f"shortest ({self.shortest}) is above longest ({self.longest})")

    def split(self, text: str) -> list[str]:
        sizes = range(self.shortest, self.longest + 1)
        return [text[at : at + size] for size in sizes for at in range(len(text) - size + 1)]


@hookimpl
def register_stages() -> dict[str, type[Stage]]:
    return {"char-ngrams": CharNgrams}


@hookimpl
def register_chains() -> dict[str, Path]:
    return {"char-ngrams": Path(__file__).with_name("chain.toml")}
