"""Printing: results to standard output, all else to standard error, and users' text as text."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from typing import TypeVar

from tagtide.errors import Step, TagtideError
from tagtide.progress import watched_by

T = TypeVar("T")

# Control characters, direction overrides and lone surrogates: all but a line break.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STEPS: dict[Step, str] = {
    "learn": "`tagtide learn CORPUS` stores labels, and `tagtide topics import FILE` topics",
    "train": "`tagtide train` makes a model",
    "retrain": "`tagtide retrain` makes a new model",
    "models": "`tagtide models` lists those that are stored",
    "topics": "`tagtide topics` lists them",
    "labels": "`tagtide labels` lists them with their keys",
    "dead": "see `tagtide dead`",
    "status": "`tagtide status` says more",
    "run": "start `tagtide run`",
}


def printable(text: str) -> str:
    """`text` with whatever a terminal would obey spelled out."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str, width: int | None = None) -> str:
    line = printable(" ".join(text.split()))
    return line if width is None or len(line) <= width else line[: width - 1] + "…"


def say(message: str) -> None:
    """Tell the person, outside the results."""
    print(printable(message), file=sys.stderr)


def confirm(question: str, yes: bool) -> None:
    """Go on only if the person agrees, or has said so already."""
    if yes:
        return
    print(printable(f"{question} [y/N] "), end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    if not answer:
        say("")
    if answer.strip().lower() not in ("y", "yes"):
        raise TagtideError("nothing was changed; to go ahead without being asked, add --yes")


def percent(share: float | None, digits: int = 1) -> str:
    return "-" if share is None else f"{share:.{digits}%}"


def worded(error: TagtideError) -> str:
    return f"{error}; {_STEPS[error.step]}" if error.step else str(error)


def print_json(value: object) -> None:
    import msgspec

    print(re.sub(_UNSAFE, _json_escape, msgspec.json.encode(value).decode()), flush=True)


def _json_escape(found: re.Match[str]) -> str:
    return f"\\u{ord(found[0]):04x}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, title=Text(one_line(title)) if title else None)
    table.title_justify = "left"
    for name in header:
        table.add_column(Text(one_line(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(one_line(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show every `track` loop inside as a bar, when a person is there to see it."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:

        def watch(items: Iterable[T], description: str, total: int | None) -> Iterable[T]:
            size = len(items) if total is None and isinstance(items, Sized) else total
            task = bars.add_task(escape(one_line(description)), total=size)
            try:
                for item in items:
                    yield item
                    bars.advance(task)
            finally:
                bars.remove_task(task)

        with watched_by(watch):
            yield
