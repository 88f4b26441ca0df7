import re
from pathlib import Path

import pytest

from tagtide.web import wording
from tagtide.web.wording import Words, chinese

WEB = Path(wording.__file__).parent


def test_every_phrase_has_its_chinese_and_none_is_left_over():
    pages = "".join(path.read_text() for path in WEB.glob("templates/*.html"))
    used = {a or b for a, b in re.findall(r"""\b_\((?:"([^"]+)"|'([^']+)')""", pages)}
    code = "".join(path.read_text() for path in WEB.glob("*.py"))
    assert used - chinese().keys() == set()
    assert [phrase for phrase in chinese().keys() - used if phrase not in code] == []
    for both in chinese().items():
        assert len({frozenset(re.findall(r"{\w+}", each)) for each in both}) == 1, both


@pytest.mark.parametrize(
    ("header", "language"),
    [("", "en"), ("zh-TW", "zh"), ("fr, en;q=0.2, zh-CN;q=0.8", "zh"), ("en-GB,zh;q=0.9", "en")],
)
def test_it_follows_the_browsers_language(header, language):
    assert Words.accepted(header).language == language


def test_advice_quotes_no_command():
    said = Words().advice("a.csv is not UTF-8; name its encoding with --encoding", 422, "retrain")
    assert said == "That could not be done: a.csv is not UTF-8. Retrain on the Models page."
