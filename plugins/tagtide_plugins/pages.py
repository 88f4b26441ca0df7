"""Web pages: parsing them within limits, and finding their title and main text."""

from typing import TYPE_CHECKING

from tagtide.plugin import DocumentError

if TYPE_CHECKING:
    from resiliparse.parse.html import HTMLTree

MAX_DEPTH = 400


def parse_page(html: str) -> "HTMLTree":
    from resiliparse.parse.html import HTMLTree

    tree = HTMLTree.parse(html)
    if tree.document.query_selector("*>" * MAX_DEPTH + "*"):
        raise DocumentError(f"the page is nested past the limit of {MAX_DEPTH} levels")
    return tree


def title_and_main_text(html: str) -> tuple[str, str]:
    from resiliparse.extract.html2text import extract_plain_text

    tree = parse_page(html)
    return tree.title or "", extract_plain_text(tree, main_content=True, alt_texts=False)
