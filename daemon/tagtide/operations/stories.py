"""A document as a person reads it: its words, what the model makes of them, and its label."""

import re
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from tagtide.chain.document import AUDIT, Document
from tagtide.chain.identity import fingerprints
from tagtide.chain.isolation import predict_around
from tagtide.chain.model import Model
from tagtide.errors import ConfigError, DocumentError
from tagtide.operations.labels import key_of
from tagtide.operations.project import Project
from tagtide.operations.review import readable
from tagtide.store.claims import is_erased, pooled
from tagtide.store.inputs import find_input
from tagtide.store.labels import labels_of, with_documents
from tagtide.store.topics import read_topics
from tagtide.text.spans import normalize

Span = tuple[int, int]

_LIKELIEST = 9
_MARKED_CHARACTERS = 20_000


class Scored(msgspec.Struct, frozen=True):
    label: str
    score: float


class Story(msgspec.Struct, kw_only=True):
    """An audit has no `guess`, `top` or marks: they would sway the answer that measures them."""

    key: str
    id: str
    source: str
    title: str
    text: str  # a page's main text included
    audit: bool = False
    labels: tuple[str, ...] = ()  # a person's
    guess: list[str] = []  # the topics that the model gives it, before any cut
    top: list[Scored] = []
    title_marks: list[Span] = []  # the deciding words, as [start, end) in characters
    text_marks: list[Span] = []


def tell(document: Document, model: Model | None) -> Story:
    title, text = readable(document)
    key, audit = key_of(int(fingerprints([document])[0])), document.given == AUDIT
    story = Story(key=key, id=document.id, source=document.source, title=title, text=text)
    story.audit, story.labels = audit, document.topics
    if model and not audit:
        (tag,) = predict_around(model, [document])[0].tags(model.labels, _LIKELIEST)
        story.guess = [topic for topic, _ in tag.labels or [(tag.label, 0)] if topic]
        story.top = [Scored(topic, round(score, 4)) for topic, score in tag.top]
        terms = [term for term, _ in model.explain(document)] if tag.label else []
        story.title_marks, story.text_marks = marks(title, terms), marks(text, terms)
    return story


def marks(text: str, terms: Sequence[str]) -> list[Span]:
    """Where the terms stand. They are folded and may be stems, so the text is folded too."""
    characters = list(set(text := text[:_MARKED_CHARACTERS]))
    folded = {c: f or " " for c, f in zip(characters, normalize(characters), strict=True)}
    origins = [at for at, character in enumerate(text) for _ in folded[character]]
    plain, spans = "".join(map(folded.__getitem__, text)), list[Span]()
    found = (it.span() for term in terms if term for it in re.finditer(_pattern(term), plain))
    for first, last in sorted(found):
        start, end = origins[first], origins[last - 1] + 1
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def _pattern(term: str) -> str:
    if not term.isascii():
        return re.escape(term)
    ending = "[a-z]*" * (len(term) > 3)
    return f"(?<![a-z0-9]){re.sub('(?<=...)i$', '[iy]', re.escape(term))}{ending}(?![a-z0-9])"


def find_document(project: Project, key: str = "", source: str = "") -> Document:
    """With its label, if it has one. Where both are given, the source only helps to find it."""
    store, entries = project.store, []
    for stream in project.streams if source else ():
        with suppress(DocumentError):
            entries.append(find_input(stream, project.layout, source))
    by_key = dict(zip(fingerprints(entries).tolist(), entries, strict=True))
    if not key and len(by_key) > 1:
        raise ConfigError(f"several of the project's streams have an entry {source}; name one")
    wanted = int(key, 16) if key else next(iter(by_key), 0)
    held = with_documents(store, read_topics(store), labels_of(store, [wanted])).documents
    found = (pooled(store, [wanted]) | held | by_key).get(wanted)
    if found is None or is_erased(store, wanted):
        raise DocumentError("this story is no longer kept")
    label = held.get(wanted, found)
    return msgspec.structs.replace(found, given=label.given).with_topics(label.topics)
