"""What a user may have to say about a corpus. Whatever is left unsaid is worked out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tagtide.errors import CorpusError

if TYPE_CHECKING:
    from tagtide.chain.registry import Registry

FORMATS = ("jsonl", "json", "csv", "tsv", "xlsx", "parquet", "fasttext", "lines", "html")
#: The names that each field goes by. Where a file has several, the first one here wins.
FIELDS = {
    "text": "text 正文 content 内容 内文 文本 body article 新闻正文 新闻内容 文章内容 正文内容 "
    "文本内容 articletext sentence description shortdescription summary 摘要",
    "title": "title 标题 headline 新闻标题 文章标题 题目",
    "html": "html",
    "id": "id 编号 序号 docid newsid articleid",
    "label": "label 类别 分类 category 标签 labels labelname class classindex topic 新闻类别 "
    "新闻分类 栏目 频道 categories tag topics cats",
}


@dataclass(frozen=True)
class ReadOptions:
    """`fields` gives the column that holds a field; `columns` stands in for a missing header."""

    format: str | None = None
    encoding: str | None = None
    fields: Mapping[str, str] = field(default_factory=dict)
    columns: tuple[str, ...] = ()
    sheet: str | None = None
    delimiter: str | None = None
    label_separator: str | None = None  # empty where a cell is one topic, whatever it holds
    path_separator: str | None = None
    names: Mapping[str, str] = field(default_factory=FIELDS.copy, repr=False)

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            known = [*FORMATS, *(each.name for each in plugins().formats)]
            if self.format not in known:
                raise CorpusError(f"no format is called {self.format!r}; use {', '.join(known)}")
        if unknown := sorted(set(self.fields) - set(FIELDS)):
            raise CorpusError(f"no field is called {unknown[0]!r}; use {', '.join(FIELDS)}")
        delimiter = {"tab": "\t", "\\t": "\t"}.get(self.delimiter or "", self.delimiter)
        object.__setattr__(self, "delimiter", delimiter)
        if delimiter in ('"', "\n", "\r"):
            raise CorpusError(f"{delimiter!r} cannot part columns")
        try:
            b"\xff".decode(self.encoding or "utf-8", "replace")
        except (LookupError, ValueError):
            raise CorpusError(
                f"no encoding is called {self.encoding!r}; try utf-8, gb18030, big5 or utf-16"
            ) from None


def plugins() -> "Registry":
    """Slow to load, so asked only about a column or a format that is not the core's own."""
    from tagtide.chain.registry import registry

    return registry()
