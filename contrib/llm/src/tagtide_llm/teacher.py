"""Asks about the documents that would teach most, and keeps the answers."""

import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Annotated
from urllib.parse import urlsplit

import numpy as np
from msgspec import Meta

from tagtide.plugin import Array, Brief, ConfigError, Teacher, stage, track
from tagtide_llm.answers import Answers
from tagtide_llm.budget import Budget
from tagtide_llm.questions import Questions

_STEPS, _SMALLEST_STEP = 3, 30  # between steps, the chain shows what is still in doubt
_ENOUGH_ANSWERS = 30  # a topic, for the keywords to have no more say
_MOST_IN_A_ROW = 10  # useless replies, before the rest of the budget is spared
_WORTH_A_WARNING = 0.2


class Llm(Teacher):
    """Asks a language model about a few documents a day. Sends their text to its endpoint.

    `url` and `model` default to TAGTIDE_LLM_URL and TAGTIDE_LLM_MODEL. The key is no option, since
    options are stored: it is read from TAGTIDE_LLM_KEY.
    """

    url: str = ""
    model: str = ""
    calls: Annotated[int, Meta(ge=0)] = 500  # a day
    parallel: Annotated[int, Meta(ge=1, le=64)] = 4
    timeout: Annotated[float, Meta(gt=0)] = 30.0  # seconds, for a call
    patience: Annotated[float, Meta(gt=0)] = 600.0  # seconds, for a round's calls
    characters: Annotated[int, Meta(ge=1)] = 1000  # of a document

    def __post_init__(self) -> None:
        if self.url:
            _check_url(self.url)

    def advise(self, brief: Brief) -> Array:
        from tagtide_llm.endpoint import Unavailable  # the client is slow to import

        answers, by_keywords = Answers(brief), stage(Teacher, "keywords").advise(brief)
        try:
            self._ask(brief, answers, by_keywords)
        except (Unavailable, ConfigError) as cause:
            trouble = "the language model's endpoint " * isinstance(cause, Unavailable) + str(cause)
            if not answers.beliefs.any():
                raise ConfigError(trouble) from None
            brief.warn(trouble)
        return _combined(answers.beliefs, by_keywords)

    def _ask(self, brief: Brief, answers: Answers, by_keywords: Array) -> None:
        from tagtide_llm.endpoint import KEY_VARIABLE, Endpoint, Unanswered, Unavailable

        budget, questions = Budget(brief.memory, self.calls), Questions(brief.topics)
        endpoint = Endpoint(*self._access(KEY_VARIABLE), self.timeout, budget)
        deadline, step = (
            time.monotonic() + self.patience,
            max(-(-budget.left // _STEPS), _SMALLEST_STEP),
        )
        faults: Counter[str] = Counter()
        in_a_row = asked = 0

        def ask(row: int) -> str:
            """Why the reply was useless, if it was."""
            text = brief.pool.texts[row][: self.characters].encode(errors="replace").decode()
            try:
                if (reply := endpoint.complete(questions.instructions, text)) is None:
                    return ""
                column, fault = questions.column(reply), "was not a topic on the list"
            except Unanswered as cause:
                column, fault = None, str(cause)
            answers.keep(row, column)
            return fault * (column is None)

        with closing(endpoint), ThreadPoolExecutor(self.parallel) as threads:
            while len(rows := _most_useful(brief, answers, by_keywords, min(step, budget.left))):
                for first in track(range(0, len(rows), self.parallel), "Asking the language model"):
                    if time.monotonic() > deadline:
                        raise Unavailable(f"is slow: {asked:,} calls took over {self.patience:g} s")
                    for fault in threads.map(ask, rows[first : first + self.parallel].tolist()):
                        asked, in_a_row = asked + 1, in_a_row + 1 if fault else 0
                        faults.update(filter(None, [fault]))
                    if in_a_row >= _MOST_IN_A_ROW:
                        raise Unavailable(_dropped(faults, asked))
        if faults.total() > _WORTH_A_WARNING * asked:
            raise Unavailable(_dropped(faults, asked))

    def _access(self, key_variable: str) -> tuple[str, str, str]:
        url = self.url or os.environ.get("TAGTIDE_LLM_URL", "")
        model = self.model or os.environ.get("TAGTIDE_LLM_MODEL", "")
        key = os.environ.get(key_variable, "").strip()
        if not url or not model:
            raise ConfigError(
                "the teacher 'llm' needs an endpoint and a model; "
                "set TAGTIDE_LLM_URL and TAGTIDE_LLM_MODEL, or its options url and model"
            )
        if not (key.isascii() and key.isprintable()):
            raise ConfigError(f"{key_variable} holds a character that no key has")
        _check_url(url)
        return url, model, key


def _check_url(url: str) -> None:
    parts = urlsplit(url)
    if (
        parts.scheme not in ("http", "https")
        or not parts.hostname
        or "@" in parts.netloc
        or parts.query
    ):
        raise ConfigError(
            "the language model's URL must be like https://HOST/v1, with no password or query; "
            "a key goes in TAGTIDE_LLM_KEY"
        )


def _dropped(faults: Counter[str], asked: int) -> str:
    commonest = faults.most_common(1)[0][0]
    return f"gave {faults.total():,} useless replies of {asked:,}; the commonest {commonest}"


def _combined(answered: Array, by_keywords: Array) -> Array:
    """The keywords stand in for answers that have not been given yet."""
    say = max(1 - answered.sum() / (_ENOUGH_ANSWERS * (answered.shape[1] - 1)), 0)
    return np.where(answered.any(axis=1, keepdims=True), answered, say * by_keywords)


def _most_useful(brief: Brief, answers: Answers, by_keywords: Array, count: int) -> Array:
    """First a fair sample. Then a lottery, weighted by the chain's doubt."""
    open_rows = np.flatnonzero(answers.open & (np.diff(brief.pool.matrix.indptr) > 0))
    if count == 0 or len(open_rows) <= count or answers.beliefs.sum() < _SMALLEST_STEP:
        return open_rows[:count]
    doubt = 1 - brief.refine(_combined(answers.beliefs, by_keywords)).max(axis=1)
    merits = doubt[open_rows] ** 2 + 1e-9
    luck = np.random.default_rng(brief.seed + len(open_rows)).exponential(size=len(open_rows))
    return np.asarray(open_rows[np.argsort(luck / merits)[:count]])
