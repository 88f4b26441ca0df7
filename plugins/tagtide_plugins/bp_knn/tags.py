"""The tag weights of section 2.1: a term counts W0·f + Σ W(tag)·f(tag), with W0 = 1."""

import re
from collections.abc import Iterator
from dataclasses import field
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta

from tagtide.plugin import Chain, Document, Reader, main_text, parse_page

if TYPE_CHECKING:
    from resiliparse.parse.html import HTMLTree

_PAPER_WEIGHTS = {"title": 4.0, "font": 2.0, "strong": 0.4, "big": 0.4, "b": 0.3, "i": 0.2}
_MARKS = 0xE1000  # unassigned characters, two for each tag
_ANY_MARK = re.compile("[\U000e1000-\U000effff]")


class HtmlTags(Reader):
    """Text counts once, and again by the weight of each kind of tag around it.

    A document's `title` field counts as the page's title.
    """

    weights: dict[str, Annotated[float, Meta(ge=0, le=1000)]] = field(
        default_factory=_PAPER_WEIGHTS.copy
    )

    def check(self, chain: Chain) -> None:
        for tag in self.weights:
            if not re.fullmatch("[a-z][a-z0-9-]*", tag):
                raise ValueError(f"weights: {tag!r} is not a tag's name in lower case, such as h1")

    def passages(self, document: Document) -> Iterator[tuple[str, float]]:
        title = document.title
        yield document.text, 1.0
        if document.html:
            page = parse_page(document.html)
            title = title or page.title or ""
            yield from self._page_passages(page)
        # A title with no body is the whole document, and counts as its text would.
        has_body = bool(document.text or document.html)
        yield title, 1.0 + self.weights.get("title", 0.0) * has_body

    def _page_passages(self, page: "HTMLTree") -> Iterator[tuple[str, float]]:
        """Elements are marked before the main text is taken, so that bold menus do not count."""
        tags = [tag for tag, weight in self.weights.items() if weight and tag != "title"]
        marks = {tag: (chr(_MARKS + 2 * n), chr(_MARKS + 2 * n + 1)) for n, tag in enumerate(tags)}
        for tag, (start, end) in marks.items():
            _mark(page, tag, start, end)
        marked = main_text(page)
        yield _ANY_MARK.sub("", marked), 1.0
        for tag, (start, end) in marks.items():
            if start in marked:
                yield _ANY_MARK.sub("", _between(marked, start, end)), self.weights[tag]


def _mark(page: Any, tag: str, start: str, end: str) -> None:
    for element in page.document.query_selector_all(tag):
        if element.first_child is not None:
            element.insert_before(page.create_text_node(start), element.first_child)
            element.append_child(page.create_text_node(end))


def _between(marked: str, start: str, end: str) -> str:
    """The text inside the marks, once however deeply they nest."""
    inside, depth = [], 0
    for part in re.split(f"([{start}{end}])", marked):
        depth = max(depth + (part == start) - (part == end), 0)
        inside.append(part if depth else "\n")
    return "".join(inside)
