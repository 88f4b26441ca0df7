"""The usual reader: a title and a body, taken from the page when there is one."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta

from tagtide.plugin import Document, Passages, Reader, Stage, hookimpl, title_and_main_text


class News(Reader):
    """The title and the text, or a page's title and main text."""

    title_weight: Annotated[float, Meta(gt=0, le=1000)] = 2.0

    def read(self, documents: Sequence[Document]) -> Passages:
        texts: list[str] = []
        titles: list[int] = []
        for document in documents:
            title, body = _with_page(document) if document.html else (document.title, document.text)
            if title and body:
                titles.append(len(texts))
                texts.append(title)
            # A title with no body is the whole document, and counts as its text would.
            texts.append(body or title)
        weights, offsets = np.ones(len(texts), np.float32), np.arange(len(texts) + 1)
        if titles:
            weights[titles] = self.title_weight
            offsets = np.delete(offsets, np.add(titles, 1))
        return Passages(texts, weights, offsets)


def _with_page(document: Document) -> tuple[str, str]:
    title, body = title_and_main_text(document.html)
    return document.title or title, f"{document.text}\n{body}".strip()


@hookimpl
def register_stages() -> dict[str, type[Stage]]:
    return {"news": News}
