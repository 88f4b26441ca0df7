"""The `jieba` tokenizer: jieba's words from a compiled kernel, with no string made per word."""

from collections.abc import Sequence
from dataclasses import field
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from tagtide.plugin import Chain, Spans, Stage, State, Text, Tokenizer, hookimpl, normalize
from tagtide_plugins.jieba.grams import grams_between, units_and_pairs
from tagtide_plugins.jieba.segment import segment, without
from tagtide_plugins.jieba.stemming import stemmed
from tagtide_plugins.jieba.tables import DIGIT, HAN, LETTER, OTHER_SCRIPT, is_block, jieba_tables
from tagtide_plugins.jieba.trie import build_trie
from tagtide_plugins.jieba.word_lists import parse_entry, read_lines

_COMMON_STOP_WORDS = Path(__file__).with_name("stop_words.txt")
_WHOLE = 2**31


class Jieba(Tokenizer):
    """jieba's words, and optionally characters and pairs as well."""

    dictionary: Path | None = None
    words: list[str] = field(default_factory=list)
    stop_word_file: Path | None = None
    stop_words: list[str] = field(default_factory=list)
    common_stop_words: bool = False
    punctuation: bool = False
    letters: bool = True
    numbers: bool = True
    stem: bool = False
    grams: bool = False
    # Cut only this many opening characters into words; 0 is all. For use with `grams`.
    lead: Annotated[int, Meta(ge=0, le=_WHOLE)] = 0

    def check(self, chain: Chain) -> None:
        if self.punctuation and not (self.letters and self.numbers):
            raise ValueError("punctuation = true keeps every token, letters and numbers included")

    def fit(self, texts: Sequence[str]) -> State:
        entries = dict(map(parse_entry, read_lines(self.dictionary) + self.words))
        common = _COMMON_STOP_WORDS.read_text("utf-8").split() if self.common_stop_words else []
        stop_words = self._folded(common + read_lines(self.stop_word_file) + self.stop_words)
        words = zip(self._folded(list(entries)), entries.values(), strict=True)
        return {
            "words": {word: frequency for word, frequency in words if word},
            "stop_words": sorted(set(stop_words) - {""}),
            "whole": True,
        }

    def load(self, state: State) -> None:
        # Without it, a model learned pieces of English words, and the characters of stop words.
        self._whole = state.get("whole", False)
        phrases = {
            word: 1
            for word, frequency in state["words"].items()
            if not is_block(word) or (self._whole and frequency != 0 and _has_latin_end(word))
        }
        listed = tuple(entry for entry in state["words"].items() if entry[0] not in phrases)
        self._tables = jieba_tables(self.normalize, listed)
        self._phrases = build_trie(phrases)
        stop_words = dict.fromkeys(state["stop_words"], 1)
        self._stop_words = build_trie(stop_words) if stop_words else None
        wanted = HAN | OTHER_SCRIPT | LETTER * self.letters | DIGIT * self.numbers
        # The user's own words are wanted, or unwanted, wherever they stand.
        has_lists = state["words"] or (self._whole and self.grams and stop_words)
        self._lead = self.lead if self.lead and not has_lists else _WHOLE
        self._wanted = 0 if self.punctuation else wanted

    def tokenize(self, text: Text) -> Sequence[Spans]:
        cut = segment(text, self._tables, self._phrases, self._wanted, self._lead)
        found = Spans(text.codes, *cut)
        kept = self._without_stop_words(found, _WHOLE if self._whole else 1)
        words = stemmed(kept) if self.stem else kept
        if not self.grams:
            return (words,)
        if self._stop_words and self._whole:
            grams = grams_between(text, self._tables.classes, found, kept)
            return (words, *map(self._without_stop_words, grams))
        return (words, *units_and_pairs(text, self._tables.classes))

    def _without_stop_words(self, terms: Spans, run: int = 1) -> Spans:
        return (
            Spans(terms.codes, *without(terms, self._stop_words, run))
            if self._stop_words
            else terms
        )

    def _folded(self, words: list[str]) -> list[str]:
        return normalize(words) if self.normalize else words


def _has_latin_end(word: str) -> bool:
    """jieba would find such a word inside a longer one, as it finds AI in `retail`."""
    return any(end.isascii() and end.isalnum() for end in (word[0], word[-1]))


@hookimpl
def register_stages() -> dict[str, type[Stage]]:
    return {"jieba": Jieba}
