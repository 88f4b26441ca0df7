from pathlib import Path

import numpy as np
import pytest

import tagtide
from tagtide import Document
from tagtide.chain import model_file
from tagtide.errors import CorpusError, DocumentError, ModelFileError
from tests.support.news import make_news

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_unseen_news_gets_its_label(model):
    unseen = make_news(25, seed=9)
    assert [tag.label for tag in model.tag(unseen)] == [document.label for document in unseen]


def test_english_needs_no_other_settings():
    sport = [(f"The team won match {n} with a late goal", "sport") for n in range(5)]
    money = [(f"The bank raised interest rates {n} times", "money") for n in range(5)]
    tags = tagtide.train(sport + money).tag(["GOAL decides the match", "Interest at the Bank"])
    assert [tag.label for tag in tags] == ["sport", "money"]


@pytest.mark.parametrize("text", ["", " \n", "。。。", "qzxvkj"])
def test_a_document_with_no_known_term_abstains(model, text):
    (tag,) = model.tag([text], top=2)
    assert (tag.label, tag.score, tag.top) == ("", 0, ())
    assert tag.reason


def test_top_is_ranked_probabilities(model):
    (tag,) = model.tag("央行利率和足球", top=9)
    scores = [score for _, score in tag.top]
    assert tag.top[0] == (tag.label, tag.score)
    assert scores == sorted(scores, reverse=True)
    assert sum(scores) == pytest.approx(1)


def test_min_score_abstains_on_the_unsure_only(model):
    sure, unsure = model.tag(["央行利率股票基金银行", "记者表示"], min_score=0.9)
    assert (sure.label, unsure.label) == ("财经", "")
    assert "minimum" in unsure.reason


def test_debris_script_and_a_lone_title_change_nothing(model):
    variants = ["銀行&nbsp贷\x00款\r\n", Document(title="银行 贷款")]
    assert model.tag(variants) == model.tag(["银行 贷款"]) * 2


def test_a_large_batch_gives_what_its_documents_give_alone(model):
    texts = [document.text for document in make_news(600, seed=3)]
    texts[1234:1234] = ["足球" * 200_000, "", "a" * 200_000]
    assert model.tag(texts) == [model.tag(text)[0] for text in texts]
    assert model.tag([]) == []


def test_a_document_past_the_limit_is_refused(model):
    with pytest.raises(DocumentError, match=r"document big is over the limit of 8 MiB"):
        model.tag([Document("银" * 3_000_000, id="big")])


def test_the_explanation_names_the_topical_word(model):
    assert model.explain("记者今天表示疫苗")[0][0] == "疫苗"
    assert model.explain("") == []


def test_one_seed_gives_one_file(news, model):
    assert tagtide.train(news).to_bytes() == model.to_bytes()


def test_a_saved_model_answers_alike(model, model_file, news):
    loaded = tagtide.load(model_file)
    assert loaded.version == model.version
    assert loaded.tag(news, top=4) == model.tag(news, top=4)


def test_a_model_of_the_first_release_opens_and_answers_as_it_did():
    tags = tagtide.load(FIXTURES / "format-1.model").tag(["央行調降利率和足球", "医生 手机 疫苗"])
    assert [tag.label for tag in tags] == ["财经", "健康"]
    assert [tag.score for tag in tags] == pytest.approx([0.8008, 0.9001], abs=1e-3)


def test_duplicates_are_learned_once_and_reported(news):
    again = [news[0], Document(news[1].text, label=news[0].label), Document("火星", label="天文")]
    model = tagtide.train([*news, *again])
    notes = " | ".join(model.notes)
    assert "learned once: 2" in notes
    assert "more than one label, shared between them: 1" in notes
    assert "only one example: 天文" in notes
    assert model.tag("火星")[0].label == "天文"


def test_one_label_is_too_few():
    with pytest.raises(CorpusError, match="only the label '体育'"):
        tagtide.train([("足球", "体育"), ("篮球", "体育")])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "truncated"),
        (lambda data: data[:100], "truncated"),
        (lambda data: data[:-900] + bytes([data[-900] ^ 1]) + data[-899:], "altered"),
        (lambda data: b'{"text": "a corpus"}', "not a tagtide model"),
        (lambda data: b"", "not a tagtide model"),
    ],
)
def test_a_damaged_file_says_how(model, tmp_path, damage, message):
    (tmp_path / "m").write_bytes(damage(model.to_bytes()))
    with pytest.raises(ModelFileError, match=message):
        tagtide.load(tmp_path / "m")


def test_any_changed_byte_is_noticed(model):
    data = model.to_bytes()
    for place in np.random.default_rng(0).integers(0, 1500, 200):
        with pytest.raises(ModelFileError):
            tagtide.Model.from_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])


def test_a_missing_plugin_is_named(model):
    contents, _ = model_file.unpack(model.to_bytes())
    contents["chain"]["classifier"]["name"] = "oracle"
    with pytest.raises(ModelFileError, match="no installed plugin has a classifier named 'oracle'"):
        tagtide.Model.from_bytes(model_file.pack(contents)[0])


def test_a_later_format_asks_for_an_upgrade(model, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(model_file, "FORMAT", model_file.FORMAT + 1)
        data, _ = model_file.pack({"origin": ""})
    with pytest.raises(ModelFileError, match="upgrade tagtide"):
        tagtide.Model.from_bytes(data)


def test_a_failed_save_leaves_the_old_file(model, tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "m").write_bytes(b"old")
    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(ModelFileError, match="No space left"):
        model.save(tmp_path / "m")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
