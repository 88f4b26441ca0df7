import random
import re

from tagtide.text.mentions import count_mentions


def counts(text, *words):
    return count_mentions([text], words).toarray()[0].tolist()


def test_a_latin_word_counts_whole_or_with_an_s_and_in_any_case():
    assert counts("AI retail banks, ai芯片 banking", "ai", "bank", "tail") == [2, 1, 0]


def test_spellings_are_folded_and_a_word_of_nothing_is_never_found():
    assert counts("銀行和银行 ５Ｇ", "银行", "5g", " ", "") == [2, 1, 0, 0]


def test_it_agrees_with_regular_expressions():
    chance = random.Random(0)
    texts = ["".join(chance.choices("ab s球队", k=chance.randrange(12))) for _ in range(1200)]
    words = ["".join(chance.choices("ab球队", k=chance.randint(1, 3))) for _ in range(25)]

    def pattern(word):
        before = "(?<![a-z])" * word[0].isascii()
        return f"{before}(?={word}{'s?(?![a-z])' * word[-1].isascii()})"

    expected = [[len(re.findall(pattern(word), text)) for word in words] for text in texts]
    assert count_mentions(texts, words).toarray().tolist() == expected
