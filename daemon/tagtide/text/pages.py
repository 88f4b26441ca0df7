"""Web pages: parsing them within limits, and finding their title and main text."""

import re
from collections.abc import Iterator
from itertools import islice
from math import inf
from typing import TYPE_CHECKING

from tagtide.errors import DocumentError

if TYPE_CHECKING:
    from resiliparse.parse.html import HTMLTree

# Links outside a paragraph are menus and other stories' headlines, which pull towards their topics.
_LINKS = "a[href]:not(p a)"
_TEASERS = "div:is([class*=recommend],[class*=related],[id*=recommend],[id*=related]):not(:has(h1))"
_HIDDEN = (
    ":is(div,section,article,main):is([hidden],[aria-hidden=true],[style*=none i],"
    "[style*=hidden i],[class*=hidden],[class*=invisible],[class*=collapsed])"
)
_LIKE_STORY = re.compile("(?i)visibility|content|article|story")
_LIKE_DIALOG = re.compile(
    "(?i)dialog|modal|pop|layer|alert|toast|login|agree|terms|consent|cookie|privacy|comment|share"
    "|menu|nav|tab|list|recommend|related"
)
_STORY = 600  # with this many characters on show, the story is among them
# Buttons, dates and captions are short, and have no punctuation.
_PROSE = re.compile(r"^.{40}|[，。；！？]|[,.!?](?:\s|$)")
_LEAST_PROSE = 60
_WIDEST_TABLE = 200
_JOINER = "\u2060"  # see `markup`


def parse_page(html: str, scripts: bool = True) -> "HTMLTree":
    """The page's tree, or a `DocumentError` at once for a page that is past a limit.

    Without `scripts`, its scripts and styles are empty, and it is parsed sooner.
    """
    from resiliparse.parse.html import HTMLTree

    from tagtide.text.markup import MAX_DEPTH, TOO_DEEP, checked

    page, may_be_deep = checked(html, scripts)
    tree = HTMLTree.parse(page)
    if may_be_deep and tree.document and tree.document.query_selector("*>" * MAX_DEPTH + "*"):
        raise DocumentError(TOO_DEEP)
    return tree


def title_and_main_text(html: str) -> tuple[str, str]:
    tree = parse_page(html, scripts=False)
    return _one_line(tree.title) or _heading(tree), main_text(tree)


def main_text(tree: "HTMLTree") -> str:
    """Without menus, scripts, readers' comments, or teasers for other stories."""
    text = _shown_text(tree)
    return _shown_text(tree) if _reveal_story(tree, len(text)) else text


def _reveal_story(tree: "HTMLTree", shown: int) -> bool:
    """Do what a script would, on a page that hides its story until it has loaded."""
    stories = []
    for block in tree.body.query_selector_all(_HIDDEN) if tree.body and shown < _STORY else ():
        names = " ".join(block.getattr(name) or "" for name in ("id", "class", "role", "style"))
        # A block that keeps its place on the screen, or is named like a story, needs less proof.
        least = shown / 2 if _LIKE_STORY.search(names) else shown if shown < _LEAST_PROSE else inf
        size = len(_one_line(block.text))
        if size > least and not _LIKE_DIALOG.search(names):
            stories.append((size, block))
    longest = max((size for size, _ in stories), default=0)
    for block in (block for size, block in stories if 2 * size > longest):
        for name in ("hidden", "aria-hidden", "style", "class"):
            block.delattr(name)
    return bool(stories)


def _shown_text(tree: "HTMLTree") -> str:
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
                texts = [(cell.text or "").replace(_JOINER, "").strip(), *[""] * (across - 1)]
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
