"""What a spreadsheet would do to a cell, and how writing and reading get around it."""

import re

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
