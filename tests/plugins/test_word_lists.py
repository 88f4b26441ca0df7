import pytest

from tagtide.plugin import ChainError
from tagtide_plugins.jieba.word_lists import parse_entry, read_lines


@pytest.mark.parametrize(
    ("line", "entry"),
    [
        ("冷链 3 n", ("冷链", 3)),
        ("冷链 n", ("冷链", None)),
        ("冷链 n 3", ("冷链", 3)),
        ("冷链 3.0", ("冷链", 3)),
        ("冷链,,", ("冷链", None)),
        ("冷链,NN", ("冷链", None)),
        ('"冷链",3,n', ("冷链", 3)),
        ("冷链，3，n", ("冷链", 3)),
        ("冷链\tleng lian\t100", ("冷链", 100)),
        ("冷链\t物流", ("冷链", None)),
        ("New york", ("New york", None)),
        ("特斯拉 FSD", ("特斯拉 FSD", None)),
    ],
)
def test_a_dictionary_line_gives_its_word_however_it_was_saved(line, entry):
    assert parse_entry(line) == entry


@pytest.mark.parametrize("words", [["冷链"], ["*ST海航", "云原生"], ["的", "了"]])
@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-be"])
def test_a_list_of_a_word_or_two_is_read_in_its_encoding(tmp_path, words, encoding):
    mark = "\ufeff" * (encoding == "utf-16-be")
    (tmp_path / "words.txt").write_text(mark + "\r\n".join(words), encoding)
    assert read_lines(tmp_path / "words.txt") == words


def test_a_list_in_an_unknown_encoding_is_refused(tmp_path):
    (tmp_path / "words.txt").write_text("Nestlé\n", "cp1252")
    with pytest.raises(ChainError, match="save it as UTF-8"):
        read_lines(tmp_path / "words.txt")
