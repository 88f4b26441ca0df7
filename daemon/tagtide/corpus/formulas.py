"""A spreadsheet runs a CSV cell that starts like a formula, unless an apostrophe comes first."""

import re

_FORMULA = r"'*+\s*+[=+\-@＝＋－＠]"
_LIKE_FORMULA = re.compile(rf"(?![+-]?\d+(\.\d+)?\Z){_FORMULA}")
GUARDED = re.compile(rf"'(?<!''){_FORMULA}")


def guard(cell: str) -> str:
    return f"'{cell}" if _LIKE_FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if GUARDED.match(cell) else cell
