import hashlib
import logging
import random

import jieba
import pytest

import tagtide
from tagtide.errors import ChainError
from tagtide.plugin import Text
from tagtide_plugins.jieba import Jieba
from tagtide_plugins.jieba.tables import jieba_tables
from tests.support.news import COMMON, TOPICS

ODD_PIECES = [
    *("3.14", "50%", "1.5.2", "a.b", "C++", "AT&T", "c#", "--", "_", "...", "x-1", "GDP", "7", "%"),
    *(
        " ",
        "  ",
        "\r\n",
        "\r",
        "\n",
        "\t",
        "\x00",
        "，",
        "。",
        "·",
        "“",
        "🔥",
        "𠮷",
        "é",
        "ア",
        "２",
    ),
    *("\u9fd5", "\u9fd6", "\u4e00", "\u4dff", "T恤", "卡拉OK"),
]


def tokens(texts, **options):
    stage = Jieba(**options)
    tokenizer = stage.loaded(stage.fit([]))
    return [spans.strings() for spans in tokenizer.tokenize(Text.of(texts, stage.normalize))]


def words(text, **options):
    return tokens([text], **options)[0][0]


@pytest.fixture(scope="module")
def oracle(tmp_path_factory):
    jieba.setLogLevel(logging.ERROR)
    segmenter = jieba.Tokenizer()
    segmenter.tmp_dir = str(tmp_path_factory.mktemp("jieba"))
    segmenter.initialize()
    return segmenter


def random_texts(oracle, seed, extra=()):
    rng = random.Random(seed)
    listed = [word for word, count in oracle.FREQ.items() if count]
    common = [word for word, count in oracle.FREQ.items() if count > 5000]
    sources = [
        lambda: rng.choice(listed),
        lambda: rng.choice(common),
        lambda: rng.choice(common)[0],
        lambda: chr(rng.randint(0x4E00, 0x9FD5)),
        lambda: rng.choice([*ODD_PIECES, *extra]),
    ]
    return ["".join(rng.choice(sources)() for _ in range(rng.randrange(40))) for _ in range(1500)]


def test_without_normalising_the_tokens_are_exactly_jiebas(oracle):
    texts = random_texts(oracle, seed=1)
    (found,) = tokens(texts, normalize=False, punctuation=True)
    assert found == [oracle.lcut(text) for text in texts]


def test_a_user_dictionary_cuts_as_it_does_in_jieba(oracle):
    custom = jieba.Tokenizer()
    custom.FREQ, custom.total, custom.initialized = dict(oracle.FREQ), oracle.total, True
    custom.add_word("冷链")
    custom.add_word("云原生", 50)
    texts = random_texts(oracle, seed=2, extra=["冷链", "云原生"] * 9)
    (found,) = tokens(texts, normalize=False, punctuation=True, words=["冷链", "云原生 50 n"])
    assert found == [custom.lcut(text) for text in texts]


def test_user_words_stay_whole_after_a_reload_with_the_file_gone(tmp_path, news):
    dictionary = tmp_path / "words.txt"
    dictionary.write_text("*ST海航\r\n埃隆·马斯克 10 nr\r\n\r\n冷链\r\n", "utf-8-sig")
    text = "开头" * 200 + "据悉*ST海航和埃隆·马斯克都做冷链物流"
    corpus = [*news, tagtide.Document(text, label="财经")]
    tagtide.train(corpus, options={"tokenizer.dictionary": dictionary}).save(tmp_path / "m")
    dictionary.unlink()
    tokenizer = tagtide.load(tmp_path / "m").finder.tokenizer
    (found,) = tokenizer.tokenize(Text.of([text], normalize=True))[0].strings()
    assert {"*st海航", "埃隆·马斯克", "冷链"} <= set(found)


def test_a_phrase_is_not_found_inside_an_english_word():
    found = words("in New York, not renew york or new yorker", words=["New York"])
    assert found == ["in", "new york", "not", "renew", "york", "or", "new", "yorker"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
def test_stop_words_are_dropped_whatever_the_files_encoding(tmp_path, encoding):
    listed = [*COMMON.split(), *TOPICS["体育"].split(), "ＧＤＰ"]
    (tmp_path / "stop.txt").write_text("\n".join(listed), encoding)
    found = words("记者表示央行的GDP数据", stop_word_file=tmp_path / "stop.txt", stop_words=["的"])
    assert found == ["央行", "数据"]


def test_a_missing_word_list_is_named(tmp_path):
    with pytest.raises(ChainError, match=r"gone\.txt"):
        words("央行", dictionary=tmp_path / "gone.txt")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["the", "banks", "加息", "了", "25", "点"]),
        ({"letters": False}, ["加息", "了", "25", "点"]),
        ({"numbers": False, "common_stop_words": True, "stem": True}, ["bank", "加息", "点"]),
        ({"lead": 9}, ["the", "banks"]),
    ],
)
def test_options_choose_the_words(options, expected):
    assert words("The banks，加息了25点。", **options) == expected


def test_grams_are_units_and_pairs_with_punctuation_only_beside_a_word():
    _, units, pairs = tokens(["油价？！oil price", "。。。"], grams=True)
    assert units == [["油", "价", "?", "oil", "price"], []]
    assert pairs == [["油价", "价?", "!oil", "oil price"], []]


def test_a_dictionary_leaves_english_words_whole():
    found = words("Retail stocks: AI芯片和5G手机, 25GB, ST股", words=["AI", "ST", "5G", "AI芯片"])
    assert found == ["retail", "stocks", "ai芯片", "和", "5g", "手机", "25gb", "st", "股"]


def test_a_stop_word_leaves_no_character_or_pair_however_far_in():
    texts = ["油价记者上涨", "", "记者。", "oil the price", "好" * 9 + "，本报记者"]
    _, units, pairs = tokens(texts, grams=True, lead=2, stop_words=["记者", "the"])
    assert units[:4] == [["油", "价", "上", "涨"], [], [], ["oil", "price"]]
    assert pairs[:4] == [["油价", "上涨"], [], [], [" price"]]
    assert "本报" in pairs[4]
    assert "记者" not in pairs[4]


def test_stop_words_that_a_text_lacks_change_none_of_its_terms(oracle):
    texts = random_texts(oracle, seed=3)[:200]
    assert tokens(texts, grams=True, stop_words=["absent"]) == tokens(texts, grams=True)


def test_characters_and_stems_are_those_of_the_first_release():
    classes = jieba_tables(True, ()).classes
    assert hashlib.sha256(classes.tobytes()).hexdigest()[:16] == "4b6c7007279d542a"
    found = words("added universal evenings organization biologist", stem=True)
    assert found == ["add", "universal", "evening", "organiz", "biolog"]


def test_a_stop_word_of_several_words_is_dropped_but_never_cuts_into_one():
    unwanted = ["星河体育讯", "all rights reserved", "的是"]
    texts = ["星河体育讯目的是夺冠", "All rights reserved", "all rights"]
    found, units, _ = tokens(texts, grams=True, stop_words=unwanted)
    assert found == [["目的", "是", "夺冠"], [], ["all", "rights"]]
    assert units[0] == list("目的是夺冠")
