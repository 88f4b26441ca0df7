"""The `jieba` tokenizer: jieba's words from a compiled kernel, with no string made per word."""

from collections.abc import Sequence
from dataclasses import field
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from tagtide.plugin import Chain, Spans, Stage, State, Text, Tokenizer, hookimpl, normalize
from tagtide_plugins.jieba.grams import units_and_pairs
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
        }

    def load(self, state: State) -> None:
        phrases = {word: 1 for word in state["words"] if not is_block(word)}
        listed = tuple(entry for entry in state["words"].items() if entry[0] not in phrases)
        self._tables = jieba_tables(self.normalize, listed)
        self._phrases = build_trie(phrases)
        stop_words = dict.fromkeys(state["stop_words"], 1)
        self._stop_words = build_trie(stop_words) if stop_words else None
        wanted = HAN | OTHER_SCRIPT | LETTER * self.letters | DIGIT * self.numbers
        # The user's own words are wanted wherever they stand.
        self._lead = self.lead if self.lead and not state["words"] else _WHOLE
        self._wanted = 0 if self.punctuation else wanted

    def tokenize(self, text: Text) -> Sequence[Spans]:
        cut = segment(text, self._tables, self._phrases, self._wanted, self._lead)
        words = Spans(text.codes, *cut)
        if self._stop_words:
            words = Spans(text.codes, *without(words, self._stop_words))
        if self.stem:
            words = stemmed(words)
        return (words, *units_and_pairs(text, self._tables.classes)) if self.grams else (words,)

    def _folded(self, words: list[str]) -> list[str]:
        return normalize(words) if self.normalize else words


@hookimpl
def register_stages() -> dict[str, type[Stage]]:
    return {"jieba": Jieba}
