"""The conversation of `tagtide review`: a document, a key, the next document."""

from collections.abc import Callable, Iterator, Sequence

import typer

from tagtide.chain.document import AUDIT, Document
from tagtide.chain.isolation import predict_around
from tagtide.chain.model import Model
from tagtide.chain.predictions import Ranked
from tagtide.chain.topics import NONE
from tagtide.cli.terminal import one_line, say
from tagtide.errors import DocumentError
from tagtide.operations.review import readable

Store = Callable[[Document, Sequence[str]], Sequence[str]]  # returns the topics as it spells them

_SKIP, _BACK, _TYPE, _QUIT, _NO_TOPIC, _MORE = "s", "b", "t", "q", "n", "+"
_TOPIC_KEYS = "1234567890acdefghijklmopruvwxyz"
_ACTIONS = {
    _NO_TOPIC: "none of them",
    _MORE: "one of several",
    _TYPE: "type a topic",
    _SKIP: "skip",
    _BACK: "back",
    _QUIT: "quit",
}
_LIKELIEST = 9
_SHOWN_CHARACTERS = 400


def as_records(model: Model | None, documents: Sequence[Document]) -> Iterator[dict[str, object]]:
    for document, guesses in zip(documents, _guesses(model, documents), strict=True):
        parts = {
            name: getattr(document, name) for name in ("id", "source", "title", "text", "html")
        }
        record = dict(document.others) | {name: value for name, value in parts.items() if value}
        if document.given == AUDIT:
            yield record | {"audit": True}
        else:
            # Not under `label`, or `learn` would take the model's word for a person's.
            guess, score = guesses[0] if guesses else ("", 0.0)
            yield record | {"model_guess": guess, "model_score": round(score, 4)}


def _guesses(model: Model | None, documents: Sequence[Document]) -> list[Ranked]:
    if model is None:
        return [()] * len(documents)
    return [tag.top for tag in predict_around(model, documents)[0].tags(model.labels, _LIKELIEST)]


class Review:
    def __init__(
        self, model: Model | None, topics: Sequence[str], documents: Sequence[Document]
    ) -> None:
        self._documents, self._guesses = documents, _guesses(model, documents)
        self._topics = [topic for topic in topics if topic != NONE]
        self._answers: dict[int, str] = {}

    def run(self, store: Store) -> int:
        """Each answer is stored at once, so leaving loses none. Returns how many were given."""
        at = 0
        while at < len(self._documents):
            try:
                key, topics = self._ask(at)
                if topics:
                    self._note(at, store(self._documents[at], topics))
            except DocumentError as error:
                say(f"{error}, or press another key")
                continue
            except (KeyboardInterrupt, EOFError):
                break
            if key == _QUIT:
                break
            at = max(at - 1, 0) if key == _BACK else at + 1
        return len(self._answers)

    def _note(self, at: int, topics: Sequence[str]) -> None:
        self._topics += [topic for topic in topics if topic not in (*self._topics, NONE)]
        self._answers[at] = one_line(", ".join(topics))
        typer.secho(f"→ {self._answers[at]}", fg="green")

    def _ask(self, at: int) -> tuple[str, list[str]]:
        offered = self._topics
        # A topic keeps its key from one document to the next, while there are keys enough.
        if len(offered) > len(_TOPIC_KEYS):
            offered = sorted(topic for topic, _ in self._guesses[at]) or offered
        choices = dict(zip(_TOPIC_KEYS, offered, strict=False))
        self._show(at, choices)
        topics: list[str] = []
        wanted = 1
        while len(topics) < wanted:
            key = typer.getchar().lower()
            if key in (_SKIP, _BACK, _QUIT, _NO_TOPIC):
                return key, [NONE] * (key == _NO_TOPIC)
            if key == _MORE:
                wanted = len(topics) + 2
            elif key in "\r\n" and topics:
                break
            elif topic := input("Topic: ").strip() if key == _TYPE else choices.get(key):
                topics.append(topic)
                if len(topics) < wanted:
                    typer.secho(f"{one_line(topic)}, and…", dim=True)
        return "", topics

    def _show(self, at: int, choices: dict[str, str]) -> None:
        document = self._documents[at]
        earlier = f"  (you said {self._answers[at]})" if at in self._answers else ""
        typer.secho(f"\n[{at + 1}/{len(self._documents)}]{earlier}", dim=True)
        title, body = readable(document)
        if title:
            typer.secho(one_line(title, _SHOWN_CHARACTERS), bold=True)
        if body:
            print(one_line(body, _SHOWN_CHARACTERS))
        guesses = ", ".join(
            f"{one_line(name)} {score:.0%}" for name, score in self._guesses[at][:3]
        )
        # Its guess would sway the answer that it is measured by.
        hint = "An audit" if document.given == AUDIT else f"The model: {guesses or 'no idea'}"
        typer.secho(hint, dim=True)
        for keys in (choices, _ACTIONS):
            typer.echo("  ".join(f"{_bright(key)} {one_line(name)}" for key, name in keys.items()))


def _bright(key: str) -> str:
    return typer.style(key, fg="cyan", bold=True)
