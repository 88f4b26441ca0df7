"""Seeded, synthetic news: each topic has words of its own, mixed with words that all share."""

import json
import random

from tagtide import Document

TOPICS = {
    "体育": "足球 篮球 联赛 冠军 教练 球员 进球 决赛 主场 球迷 比分 裁判",
    "财经": "央行 利率 股票 基金 银行 贷款 通胀 汇率 债券 证券 股市 存款",
    "科技": "芯片 手机 软件 算法 电脑 网络 机器人 数据库 处理器 卫星 程序 屏幕",
    "健康": "医院 医生 疫苗 患者 药物 手术 血压 治疗 营养 睡眠 感冒 护士",
}
_FIELDS = "id", "title", "text", "html", "label", "labels"
COMMON = "今天 记者 表示 目前 北京 消息 继续 正式 宣布 近日 方面 有关 认为 进行 今年"


def make_news(per_topic, seed=0, words=10, topical=0.5):
    """Labelled documents, the topics taking turns. `topical` is the share of a topic's words."""
    rng = random.Random(seed)
    documents = []
    for _ in range(per_topic):
        for label, own in TOPICS.items():
            sources = [own] + [own if rng.random() < topical else COMMON for _ in range(words - 1)]
            text = "".join(rng.choice(source.split()) for source in sources)
            documents.append(Document(text=text, label=label, id=f"n{len(documents)}"))
    return documents


def write_jsonl(path, documents):
    rows = [{field: value for field in _FIELDS if (value := getattr(d, field))} for d in documents]
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    return path
