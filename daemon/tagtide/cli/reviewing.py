"""The conversation of `tagtide review`: a document, a key, the next document."""

from collections.abc import Callable, Sequence

import msgspec
import typer

from tagtide.chain.batches import JoinedPassages
from tagtide.chain.document import Document
from tagtide.chain.fitted import read
from tagtide.chain.model import Model
from tagtide.cli.terminal import one_line, say
from tagtide.corpus.labels import label_key
from tagtide.errors import DocumentError
from tagtide.store.labels import checked_label

_SKIP, _BACK, _TYPE, _QUIT = "s", "b", "t", "q"
_TOPIC_KEYS = "1234567890acdefghijklmnopruvwxyz"
_LIKELIEST = 9
_SHOWN_CHARACTERS = 400


class Review:
    def __init__(self, model: Model, topics: Sequence[str], documents: Sequence[Document]) -> None:
        self._model, self._documents = model, documents
        self._topics = list(topics or model.labels)
        self._answers: dict[int, str] = {}

    def run(self, store: Callable[[Document], object]) -> int:
        """Each answer is stored at once, so leaving loses none. Returns how many were given."""
        at = 0
        while at < len(self._documents):
            try:
                key, label = self._ask(at)
            except (KeyboardInterrupt, EOFError):
                break
            if key == _QUIT:
                break
            if label:
                store(msgspec.structs.replace(self._documents[at], label=label))
                self._answers[at] = label
                typer.secho(f"→ {one_line(label)}", fg="green")
            at = max(at - 1, 0) if key == _BACK else at + 1
        return len(self._answers)

    def _ask(self, at: int) -> tuple[str, str]:
        (tag,) = self._model.tag([self._documents[at]], top=_LIKELIEST)
        # A topic keeps its key from one document to the next, while there are keys enough.
        few = len(self._topics) <= len(_TOPIC_KEYS)
        offered = self._topics if few else [label for label, _ in tag.top]
        choices = dict(zip(_TOPIC_KEYS, offered, strict=False))
        self._show(at, tag.top, choices)
        while True:
            key = typer.getchar().lower()
            if key in choices or key in (_SKIP, _BACK, _QUIT):
                return key, choices.get(key, "")
            if key == _TYPE and (label := self._typed_label()):
                return key, label

    def _show(self, at: int, top: Sequence[tuple[str, float]], choices: dict[str, str]) -> None:
        document = self._documents[at]
        earlier = f"  (you said {one_line(self._answers[at])})" if at in self._answers else ""
        typer.secho(f"\n[{at + 1}/{len(self._documents)}]{earlier}", dim=True)
        if document.title:
            typer.secho(one_line(document.title, _SHOWN_CHARACTERS), bold=True)
        if body := self._body(document):
            print(one_line(body, _SHOWN_CHARACTERS))
        guesses = ", ".join(f"{one_line(label)} {score:.0%}" for label, score in top[:3])
        typer.secho(f"The model: {guesses or 'no idea'}", dim=True)
        typer.echo("  ".join(f"{_bright(key)} {one_line(label)}" for key, label in choices.items()))
        actions = {_TYPE: "type a topic", _SKIP: "skip", _BACK: "back", _QUIT: "quit"}
        typer.echo("  ".join(f"{_bright(key)} {action}" for key, action in actions.items()))

    def _body(self, document: Document) -> str:
        if document.text or not document.html:
            return document.text
        page = Document(html=document.html)
        return str(JoinedPassages(read(self._model.finder.reader, [page]))[0])

    def _typed_label(self) -> str:
        try:
            typed = checked_label(input("Topic: "))
        except DocumentError as error:
            say(f"{error}, or press another key")
            return ""
        known = {label_key(topic): topic for topic in self._topics}
        if label_key(typed) not in known:
            self._topics.append(typed)
        return known.get(label_key(typed), typed)


def _bright(key: str) -> str:
    return typer.style(key, fg="cyan", bold=True)
