"""User dictionaries and stop words, from a file or written in the chain."""

import re
from pathlib import Path

from tagtide.plugin import ChainError

MAX_WORD_LENGTH = 100
# jieba's format: a word, then perhaps a frequency, then perhaps a part of speech.
_ENTRY = re.compile(r"(.+?)(?:[\s,;]+(\d{1,15})(?:[\s,;]+[a-zA-Z]+)?|(?<![a-zA-Z])\s+[a-z]+)?")


def read_lines(path: Path | None) -> list[str]:
    if path is None:
        return []
    from resiliparse.parse.encoding import detect_encoding

    try:
        data = path.read_bytes()
    except OSError as error:
        raise ChainError(f"cannot read the word list {path}: {error.strerror}") from None
    # A short list is too little for the detector, so UTF-8 is not left to it.
    encoding = None if _is_utf8(data) else detect_encoding(data, max_len=0)
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        raise ChainError(f"cannot tell the encoding of {path}; save it as UTF-8") from None
    lines = [line for raw in text.lstrip("\ufeff").splitlines() if (line := raw.strip())]
    if any(len(line) > MAX_WORD_LENGTH for line in lines):
        raise ChainError(f"{path} has a line over {MAX_WORD_LENGTH} characters; put a word a line")
    return lines


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def parse_entry(line: str) -> tuple[str, int | None]:
    """A dictionary line's word and frequency."""
    entry = _ENTRY.fullmatch(line)
    return (entry[1], int(entry[2]) if entry[2] else None) if entry else (line, None)
