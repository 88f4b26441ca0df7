"""Any value as text, and ways around what a spreadsheet would do to a cell."""

import re
from collections.abc import Iterable

import msgspec

#: Excel's limit for a cell. A longer text goes on in the columns that `continuation` names.
CELL_CHARACTERS = 32_767
# A CSV cell that starts like a formula is run, unless an apostrophe comes first.
_FORMULA = r"'*+\s*+[=+\-@＝＋－＠]"
_LIKE_FORMULA = re.compile(rf"(?![+-]?\d+(\.\d+)?\Z){_FORMULA}")
GUARDED = re.compile(rf"'(?<!''){_FORMULA}")


def guard(cell: str) -> str:
    return f"'{cell}" if _LIKE_FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if GUARDED.match(cell) else cell


def continuation(column: str, part: int) -> str:
    return f"{column} (continued {part})" if part else column


def as_text(value: object) -> str:
    """A cell or a JSON value as its owner sees it: 7.0 is 7, and nothing is empty."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool | list | dict):
        return msgspec.json.encode(value, enc_hook=str).decode()
    if value is None or str(value) in ("nan", "<NA>"):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def is_flat(values: Iterable[object]) -> bool:
    return not any(isinstance(value, list | dict | bytes) for value in values)
