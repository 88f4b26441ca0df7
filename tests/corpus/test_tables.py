"""CSV, TSV and workbooks as people really keep them."""

import openpyxl
import pytest

from tagtide.corpus import read_corpus
from tagtide.errors import CorpusError
from tests.support.corpora import HEADER, pairs, read, rows_of, save, save_workbook, table
from tests.support.news import make_news

NEWS = make_news(4)
PAIRS = [(d.label, d.text) for d in NEWS]


def test_label_then_text_needs_no_header(tmp_path):
    documents, summary = read(save(tmp_path / "cnews.txt", table(PAIRS, "\t")))
    assert [(d.label, d.text) for d in documents] == PAIRS
    assert "taken as label, text" in summary.notes[0]


def test_text_then_number_needs_no_header(tmp_path):
    rows = [(d.text, str(n % 4)) for n, d in enumerate(NEWS)]
    assert pairs(save(tmp_path / "train.txt", table(rows, "\t"))) == [row[::-1] for row in rows]


@pytest.mark.parametrize("name", ["a.txt", "a.tsv"])
def test_bare_columns_that_are_in_doubt_must_be_named(tmp_path, name):
    path = save(tmp_path / name, table(rows_of(NEWS), "\t"))
    with pytest.raises(CorpusError, match="--columns"):
        read(path)
    assert read(path, columns=HEADER)[0] == NEWS


def test_a_header_in_unknown_words_is_never_read_as_a_document(tmp_path):
    path = save(tmp_path / "a.csv", table([("rubrik", "inhalt"), *PAIRS]))
    with pytest.raises(CorpusError, match=r"found: rubrik, inhalt.*--text-field"):
        read(path)
    with pytest.raises(
        CorpusError, match=r"no label column \(found: rubrik, inhalt.*--label-field"
    ):
        read(path, fields={"text": "inhalt"})
    with pytest.raises(CorpusError, match="no column 'rubric' for --label-field"):
        read(path, fields={"text": "inhalt", "label": "rubric"})
    assert pairs(path, fields={"text": "Inhalt", "label": "rubrik"}) == PAIRS


def test_a_title_alone_is_a_document(tmp_path):
    (document,) = read(save(tmp_path / "a.csv", "标题,类别\n央行降准,财经\n"))[0]
    assert (document.title, document.text) == ("央行降准", "")


def test_a_choice_between_columns_is_told_and_a_tie_is_refused(tmp_path):
    documents, summary = read(save(tmp_path / "a.csv", "标签,类别,正文\n降准,财经,央行降准\n"))
    assert documents[0].label == "财经"
    assert "'类别', not '标签'" in summary.notes[0]
    with pytest.raises(CorpusError, match="two columns called 'label'"):
        read(save(tmp_path / "a.csv", "label,label,text\na,b,c\n"))


def test_a_stray_quote_swallows_no_rows(tmp_path):
    rows = [("a", '"Opening only'), ("b", "plain"), ("c", '"Both" ends, "twice"'), ("d", '"last')]
    text = "".join(f"{label}\t{words}\n" for label, words in [("label", "text"), *rows])
    assert pairs(save(tmp_path / "a.tsv", text)) == rows


def test_an_unquoted_comma_in_a_last_column_of_text_is_kept(tmp_path):
    assert pairs(save(tmp_path / "a.csv", "label,text\na,one, two\n")) == [("a", "one, two")]


def test_an_unquoted_comma_elsewhere_never_makes_a_label(tmp_path):
    documents, summary = read(save(tmp_path / "a.csv", "text,label\n" + "x,a\n" * 5 + "y, z,a\n"))
    assert {d.label for d in documents} == {"a"}
    assert "more cells than the 2 columns" in summary.skips()[0]
    assert "row 7" in summary.skips()[0]


@pytest.mark.parametrize("text", ["内容，为王", "[图] 央行降准", "{快讯} 降准", "one, two"])
def test_a_bare_line_is_a_text(tmp_path, text):
    assert [d.text for d in read_corpus(save(tmp_path / "a.txt", text + "\n"))] == [text]


def test_a_workbook_with_a_cover_sheet_numbers_and_merged_labels(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("news")
    sheet["B2"] = "Exported news"
    for row, cells in enumerate([HEADER, (1, 7, "a"), (2, None, "b"), (3, 8.0, 2026)], 4):
        for column, cell in enumerate(cells, 2):
            sheet.cell(row, column, cell)
    sheet["D8"] = "unlabelled"
    sheet.merge_cells("C5:C6")
    book.save(tmp_path / "a.xlsx")
    documents, summary = read(tmp_path / "a.xlsx")
    assert rows_of(documents) == [("1", "7", "a"), ("2", "7", "b"), ("3", "8", "2026")]
    assert "row 8" in summary.skips()[0]


def test_news_on_several_sheets_needs_a_choice(tmp_path):
    rows = rows_of(NEWS)
    path = save_workbook(tmp_path / "a.xlsx", train=[HEADER, *rows[:9]], test=[HEADER, *rows[9:]])
    with pytest.raises(CorpusError, match=r"several sheets \(train, test\).*--sheet"):
        read(path)
    with pytest.raises(CorpusError, match="no sheet 'dev'"):
        read(path, sheet="dev")
    assert read(path, sheet="test")[0] == NEWS[9:]


def test_a_cut_workbook_is_refused(tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", news=[HEADER, *rows_of(NEWS)])
    with pytest.raises(CorpusError, match="cut short or damaged"):
        read(save(path, path.read_bytes()[:-200]))


def test_stray_quotes_far_apart_do_not_swallow_the_rows_between(tmp_path):
    rows = [("a", '"Oil rises'), ("b", "Team wins"), ("a", 'Screens grow to 27"')]
    documents, _ = read(
        save(tmp_path / "a.tsv", "\n".join(map("\t".join, [("label", "text"), *rows])))
    )
    assert [(document.label, document.text) for document in documents] == rows


def test_a_quoted_cell_with_indented_paragraphs_is_one_row(tmp_path):
    (document,) = read(save(tmp_path / "a.tsv", 'label\ttext\na\t"One\n\tTwo"\n'))[0]
    assert document.text == "One\n\tTwo"


def test_an_article_with_comments_is_not_taken_for_an_envelope(tmp_path):
    article = '{"text": ["One", "Two"], "label": "a", "items": [{"text": "First!"}]}'
    (document,) = read(save(tmp_path / "a.json", article))[0]
    assert document.text == "One\nTwo"
