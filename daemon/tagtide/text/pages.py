"""Web pages: parsing them within limits, and finding their title and main text."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from tagtide.errors import DocumentError

if TYPE_CHECKING:
    from resiliparse.parse.html import HTMLTree

# Real news pages reach about 7,000 tags and 35 levels.
MAX_DEPTH = 400
MAX_TAGS = 200_000
MAX_ATTRIBUTES = 1000

_TOO_DEEP = f"the page is nested past the limit of {MAX_DEPTH} levels"
_TOO_MANY = f"the page has over the limit of {MAX_TAGS:,} tags"
# A start or end tag with its attributes; or a comment, script or style, whose insides are not tags.
_TAG = re.compile(
    r"<(?:(?!!--|(?i:script|style)\b)(/?)([a-zA-Z][^\s/>]*+)([^>]*+)"
    r"|!--(?:[^-]++|-(?!->))*+"
    r"|(?i:script(?:[^<]++|<(?!/script))*+|style(?:[^<]++|<(?!/style))*+))"
)
_ATTRIBUTE = re.compile(r"""[^\s/=]++(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|\S*+))?""")
_EMPTY = {"", "area", "base", "br", "col", "embed", "frame", "hr", "img", "input", "link", "meta"}
_EMPTY |= {"param", "source", "track", "wbr"}
_CLOSED_BY_NEXT = {"a", "dd", "dt", "form", "li", "nobr", "option", "p", "tbody", "td", "th", "tr"}
# Left open, these are copied into each later block, until the table cell ends.
_FORMATTING = {"b", "big", "code", "em", "font", "i", "s", "small", "strike", "strong", "tt", "u"}
_CELLS = {"td", "th", "table"}

# Links outside a paragraph are menus and other stories' headlines, which pull towards their topics.
_LINKS = "a[href]:not(p a)"
_TEASERS = "div:is([class*=recommend],[class*=related],[id*=recommend],[id*=related]):not(:has(h1))"
# Buttons, dates and captions are short, and have no punctuation.
_PROSE = re.compile(r"^.{40}|[，。；！？]|[,.!?](?:\s|$)")
_LEAST_PROSE = 60
# The extractor takes a Chinese character alone between tags for an icon, so it gets unseen company.
_LONE_CHARACTER = re.compile(">([\u0800-\ud7ff\uf900-\uffff])<")
_WIDEST_TABLE = 200
_JOINER = "\u2060"


def parse_page(html: str) -> "HTMLTree":
    """The page's tree, or a `DocumentError` at once for a page that is past a limit."""
    from resiliparse.parse.html import HTMLTree

    _check_tags(html)
    html = html.encode(errors="ignore").decode()  # a page cut inside an emoji has half a pair
    tree = HTMLTree.parse(_LONE_CHARACTER.sub(rf">\1{_JOINER}<", html))
    if tree.document and tree.document.query_selector("*>" * MAX_DEPTH + "*"):
        raise DocumentError(_TOO_DEEP)
    return tree


def title_and_main_text(html: str) -> tuple[str, str]:
    tree = parse_page(html)
    return _one_line(tree.title) or _heading(tree), main_text(tree)


def main_text(tree: "HTMLTree") -> str:
    """Without menus, scripts, readers' comments, or teasers for other stories."""
    heading = _heading(tree)
    text = _extract(tree, True, _LINKS, _TEASERS)
    # The extractor can take the whole story for a menu or a sidebar, and leave only scraps.
    if not text or (heading not in text and not _PROSE.search(text)):
        text = _extract(tree, False, _LINKS) or _extract(tree, False)
    lines = filter(None, map(str.strip, text.splitlines()))
    prose = "\n".join(line for line in lines if _PROSE.search(line) or line == heading)
    return prose if len(prose) >= max(_LEAST_PROSE, len(text) / 10) else text


def table_cells(html: str) -> Iterator[list[list[str]]]:
    """Each table's rows. A cell that spans rows counts for each of them."""
    body = parse_page(re.sub("(?i)<br", "\n<br", html)).body
    for table in body.query_selector_all("table:not(:has(table))") if body else ():
        rows: list[dict[int, str]] = [{} for _ in table.query_selector_all("tr")]
        for top, tr in enumerate(table.query_selector_all("tr")):
            free = (column for column in range(_WIDEST_TABLE) if column not in rows[top])
            for cell in tr.query_selector_all("td,th"):
                down, across = (_span(cell.getattr(f"{way}span")) for way in ("row", "col"))
                texts = [cell.text.replace(_JOINER, "").strip(), *[""] * (across - 1)]
                cells = {column: text for text, column in zip(texts, free, strict=False)}
                for row in rows[top : top + down]:
                    row |= dict(islice(cells.items(), 1)) if row is not rows[top] else cells
        if any(rows):
            yield [[row.get(at, "") for at in range(max(row, default=-1) + 1)] for row in rows]


def _span(attribute: str | None) -> int:
    return int(attribute) if re.fullmatch("[1-9][0-9]{0,3}", attribute or "") and attribute else 1


def _extract(tree: "HTMLTree", main_only: bool, *skipped: str) -> str:
    from resiliparse.extract.html2text import extract_plain_text

    text = extract_plain_text(
        tree,
        main_content=main_only,
        skip_elements=list(skipped),
        list_bullets=False,
        alt_texts=False,
        comments=False,
    )
    return text.replace(_JOINER, "")


def _heading(tree: "HTMLTree") -> str:
    h1 = tree.body and tree.body.query_selector("h1")
    return _one_line(h1.text) if h1 else ""


def _one_line(text: str | None) -> str:
    return " ".join((text or "").replace(_JOINER, "").split())


def _check_tags(html: str) -> None:
    """Estimate the tree first: the parser cannot be stopped, and is quadratic in all of these."""
    if html.count("<") > MAX_TAGS:
        raise DocumentError(_TOO_MANY)
    opened: list[str] = []
    formatting = _OpenFormatting()
    for ends, spelling, attributes in _TAG.findall(html):
        name = spelling.lower()
        if len(attributes) > 2 * MAX_ATTRIBUTES:
            _check_attributes(attributes)
        if formatting.count or name in _FORMATTING:
            formatting.follow(bool(ends), name, attributes)
        if (ends or name in _CLOSED_BY_NEXT) and name in opened:
            while opened.pop() != name:
                pass
        # A closing slash counts only inside a drawing.
        if not (ends or name in _EMPTY or (attributes[-1:] == "/" and "svg" in opened)):
            opened.append(name)
            if len(opened) > MAX_DEPTH:
                raise DocumentError(_TOO_DEEP)


def _check_attributes(attributes: str) -> None:
    if next(islice(_ATTRIBUTE.finditer(attributes), MAX_ATTRIBUTES, None), None):
        raise DocumentError(f"the page has a tag over the limit of {MAX_ATTRIBUTES:,} attributes")


class _OpenFormatting:
    """Counts the copies that the parser would make of formatting tags that were left open."""

    def __init__(self) -> None:
        self.attributes: dict[str, set[str]] = {}
        self.count = 0
        self.copies = 0

    def follow(self, ends: bool, name: str, attributes: str) -> None:
        if ends and name in _CELLS:
            self.attributes.clear()
        elif ends and self.attributes.get(name):
            self.attributes[name].pop()
        elif not ends and name in _FORMATTING:
            self.attributes.setdefault(name, set()).add(attributes)
        elif not ends:
            self.copies += self.count
        self.count = sum(map(len, self.attributes.values()))
        if self.copies > MAX_TAGS:
            raise DocumentError(f"{_TOO_MANY}, counting the copies of those left unclosed")
