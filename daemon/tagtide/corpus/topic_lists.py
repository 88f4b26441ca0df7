"""A topic list: any table with a name, and perhaps keywords and a description, in each row."""

import re
from dataclasses import replace

from tagtide.chain.topics import TopicRow
from tagtide.corpus.fields import NoContent, listed
from tagtide.corpus.labels import spellings, tidy
from tagtide.corpus.options import ReadOptions
from tagtide.corpus.reading import Source, read_batches
from tagtide.errors import CorpusError

# It is read as a corpus whose three kinds of content go by other names.
_COLUMNS = {
    "title": "name 名称 topic 主题 主题名称 名字 话题 label 类别 分类 category 栏目 标签",
    "text": "keywords 关键词 关键字 keyword",
    "html": "description 描述 说明 简介 定义",
}


def read_topics(path: Source, options: ReadOptions | None = None) -> list[TopicRow]:
    """Each topic once, in order. `--label-field` names the column of names."""
    options = options or ReadOptions()
    fields = {"title": options.fields["label"]} if "label" in options.fields else {}
    rows = []
    try:
        for batch in read_batches(
            path, replace(options, names=_COLUMNS, fields=fields), live=False
        ):
            for row, each in enumerate(batch.documents):
                bare = list(batch.columns) == ["text"]  # a name on each line
                name = tidy(each.text if bare else each.title, options.path_separator)
                if row in batch.problems or (not name and (each.text or each.html)):
                    fault = batch.problems.get(row, "a topic needs a name, in the column `name`")
                    raise CorpusError(f"{batch.place(row)}: {fault}")
                rows.append(TopicRow(name, () if bare else _keywords(each.text), each.html.strip()))
    except NoContent as error:
        raise CorpusError(
            f"the topic list has no column called name (found: {listed(error.columns)})"
        ) from None
    spelling = spellings(row.name for row in rows)
    topics: dict[str, TopicRow] = {}
    for topic in rows:
        if name := spelling[topic.name]:
            old = topics.get(name, topic)
            keywords = tuple(dict.fromkeys(old.keywords + topic.keywords))
            topics[name] = TopicRow(name, keywords, old.description or topic.description)
    if not topics:
        raise CorpusError("the topic list names no topic")
    return list(topics.values())


def _keywords(cell: str) -> tuple[str, ...]:
    marks = "[;；\n]" if re.search("[;；\n]", cell) else "[,，、|]"
    return tuple(filter(None, map(str.strip, re.split(marks, cell))))
