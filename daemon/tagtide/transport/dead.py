"""Dead letters: how they are written, listed and sent again."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from tagtide.redis.scripts import script
from tagtide.redis.server import Server
from tagtide.transport.delivery import DeadLetter
from tagtide.transport.entries import Fields
from tagtide.transport.streams import scan

# Set before an original field whose name is one of ours.
ORIGINAL = "original."

_PREFIX = ORIGINAL.encode()
_MAX_FIELDS = 3000  # Lua passes at most about 8,000 values to a command
_MAX_BYTES = 64 << 20  # the server hangs up on a command of 1 GB


def dead_letter_values(letter: DeadLetter) -> list[bytes]:
    """The source, then the names and values that follow it."""
    sizes = list(accumulate(map(len, letter.fields[: 2 * _MAX_FIELDS])))
    kept = bisect_right(sizes, _MAX_BYTES) // 2
    reason, fields = letter.reason, list(letter.fields[: 2 * kept])
    if len(fields) < len(letter.fields):
        reason += f" (only the entry's first {kept:,} fields fit here)"
    fields[::2] = [
        _PREFIX + name if name in (b"source", b"reason") or name.startswith(_PREFIX) else name
        for name in fields[::2]
    ]
    return [letter.source.encode(), b"reason", reason.encode(errors="replace"), *fields]


def dead_letters(server: Server, last: int | None = None) -> Iterator[tuple[str, DeadLetter]]:
    """Each with its own ID, oldest first."""
    return ((each.source, letter_of(each.fields)) for each in scan(server, server.keys.dead, last))


def letter_of(stored: Fields) -> DeadLetter:
    ours, fields = {}, []
    for name, value in zip(stored[::2], stored[1::2], strict=True):
        if name in (b"source", b"reason"):
            ours[name] = value.decode(errors="replace")
        else:
            fields += [name.removeprefix(_PREFIX), value]
    return DeadLetter(ours.get(b"source", ""), ours.get(b"reason", ""), fields)


def replay(server: Server, letter_id: str, letter: DeadLetter) -> bool:
    """Send the original fields as a new entry where they came from, and remove the dead letter."""
    keys = server.keys
    origin = keys.feedback if letter.reason.startswith("feedback") else keys.input
    return bool(
        server.call("EVAL", script("replay"), 2, origin, keys.dead, letter_id, *letter.fields)
    )
