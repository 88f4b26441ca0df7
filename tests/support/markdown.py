"""Parts of the pages in docs/."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def section(page, *headings):
    """The text under a heading of level 2, or under one of level 3 within it."""
    text = (DOCS / page).read_text("utf-8")
    for level, heading in enumerate(headings, 2):
        text = text.split(f"\n{'#' * level} {heading}\n")[1].split(f"\n{'#' * level} ")[0]
    return text


def code_blocks(page, *headings):
    return re.findall(r"^```\w*\n(.*?)^```", section(page, *headings), re.MULTILINE | re.DOTALL)
