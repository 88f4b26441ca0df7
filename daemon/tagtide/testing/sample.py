"""Made-up news that any sound stage can learn, whichever field and language it reads."""

import random

from tagtide.chain.document import Document
from tagtide.chain.topics import TopicRow

_TOPICS = {
    "sport": "足球 篮球 联赛 冠军 教练 球员 football league coach striker",
    "money": "央行 利率 股票 基金 贷款 汇率 bank shares bond inflation",
    "health": "医院 疫苗 患者 药物 手术 血压 doctor vaccine patient surgery",
}
_COMMON = "今天 记者 表示 目前 消息 宣布 today said report week"
_TOPICAL_SHARE = 0.7
LABELS = sorted(_TOPICS)
PASS_MARK = 0.6  # far above chance, and far below what any real method scores here

EMPTY = [Document(), Document(text=" \n", title=" "), Document(html="<html></html>")]
ODD = [
    Document(text="鼹鼠 zyzzyva"),
    Document(title="球"),
    Document(text="！？…— 2024 3.5%"),
    Document(text="🙂𠮷\x00\u200b ｆｕｌｌ 銀行 Ünïcödé اخبار\r\n"),
    Document(html="<p>足球<b><i>league</p></b><script>if (a<b) {"),
    Document(text="足球 bank，" * 500),
]


def topic(name: str) -> TopicRow:
    """With some of its words as keywords."""
    return TopicRow(name, tuple(_TOPICS.get(name, "").split()[::3]))


def _news(per_label: int, seed: int) -> list[Document]:
    chance = random.Random(seed)
    return [_document(label, chance) for _ in range(per_label) for label in LABELS]


def _document(label: str, chance: random.Random) -> Document:
    def sentence(length: int) -> str:
        topical = [True] + [chance.random() < _TOPICAL_SHARE for _ in range(length - 1)]
        return " ".join(
            chance.choice((_TOPICS[label] if own else _COMMON).split()) for own in topical
        )

    title, text = sentence(4), f"{sentence(chance.randint(4, 9))}。{sentence(6)}。"
    page = f"<html><head><title>{title}</title></head><body><p>{text}</p></body></html>"
    return Document(title=title, text=text, html=page, label=label)


# Grouped by label, so that the last label's own terms take the last columns.
TRAIN = sorted(_news(12, seed=1), key=lambda document: document.label)
POOL = _news(10, seed=2)
TEST = _news(8, seed=3)
