"""The console's two languages, and its words for what the lower layers say."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tagtide.errors import Step

_FOLDER = Path(__file__).with_name("words")
_FOR_A_TERMINAL = re.compile(r"[;,] [^;]*?(?: --[a-z]|`tagtide ).*")
_LONGEST_SAID = 1000
_STEPS = {
    "learn": "Add topics or bring in labelled stories, then retrain.",
    "train": "Retrain on the Models page.",
    "retrain": "Retrain on the Models page.",
    "topics": "The Topics page lists those that exist.",
    "run": "Ask your administrator to start the tagging service.",
}
_AWAY = (
    "The data store is not answering. Try again in a moment; if it lasts, tell your administrator."
)
_BROKEN = "Something went wrong on the server. Tell your administrator: {cause}"


@cache
def chinese() -> dict[str, str]:
    """By the English."""
    return tomllib.loads((_FOLDER / "chinese.toml").read_text("utf-8"))


@cache
def _sayings() -> list[tuple[re.Pattern[str], list[str]]]:
    table = tomllib.loads((_FOLDER / "sayings.toml").read_text("utf-8"))
    return [(re.compile(pattern, re.DOTALL), both) for pattern, both in table.items()]


@dataclass(frozen=True)
class Words:
    language: str = "en"

    @classmethod
    def accepted(cls, header: str) -> "Words":
        """From Accept-Language."""
        offers = re.findall(r"\b(zh|en)\b[\w-]*(?:\s*;\s*q=(\d(?:\.\d+)?))?", header.lower()[:200])
        best = max(offers, key=lambda offer: float(offer[1] or 1), default=("en", ""))
        return cls(best[0])

    def __call__(self, english: str, /, **values: object) -> str:
        """With no values, the {names} stay, for the page's script to fill in."""
        text = chinese().get(english, english) if self.language == "zh" else english
        shown = {name: f"{v:,}" if isinstance(v, int) else v for name, v in values.items()}
        return text.format_map(shown) if values else text

    def said(self, message: str, otherwise: str = "{cause}") -> str:
        """A message of the operations, for an editor."""
        for pattern, both in _sayings():
            if found := pattern.fullmatch(message[:_LONGEST_SAID]):
                return both[self.language == "zh"].format(*found.groups())
        return self(otherwise, cause=_FOR_A_TERMINAL.sub("", message[:_LONGEST_SAID]))

    def advice(self, cause: str, status: int, step: Step | None) -> str:
        otherwise = {503: _AWAY, 500: _BROKEN}.get(status, "That could not be done: {cause}.")
        return f"{self.said(cause, otherwise)} {self(_STEPS.get(step or '', ''))}".strip()
