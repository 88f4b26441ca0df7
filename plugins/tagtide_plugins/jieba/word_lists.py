"""User dictionaries and stop words, from a file or written in the chain."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path

from tagtide.plugin import ChainError

MAX_WORD_LENGTH = 100
_SAMPLE_BYTES = 4096
# jieba's format: a word, then perhaps a frequency and a part of speech, in either order.
_GAP = r"[\s,;，；]++"
_FREQUENCY = r"(\d{1,15})(?:\.\d+)?"
_PART = r"(?:[a-z]+|(?<=[\t,;，；])[A-Z]{1,4})"
_ENTRY = re.compile(
    rf"(.+?)(?:{_GAP}{_FREQUENCY}(?:{_GAP}[a-zA-Z]+)?"
    rf"|(?<![a-zA-Z]){_GAP}{_PART}(?:{_GAP}{_FREQUENCY})?)?"
)


def read_lines(path: Path | None) -> list[str]:
    if path is None:
        return []
    try:
        data = path.read_bytes()
        text = data.decode(_encoding(data))
    except OSError as error:
        raise ChainError(f"cannot read the word list {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ChainError(f"cannot tell the encoding of {path}; save it as UTF-8") from None
    lines = [line for raw in text.replace("\ufeff", "").splitlines() if (line := raw.strip())]
    if any(len(line) > MAX_WORD_LENGTH for line in lines):
        raise ChainError(f"{path} has a line over {MAX_WORD_LENGTH} characters; put a word a line")
    return lines


def _encoding(data: bytes) -> str:
    """A short list is too little for the detector, which would take it for Thai or Cyrillic."""
    from resiliparse.parse.encoding import detect_encoding

    if data.decode(errors="ignore").encode() == data:
        return "utf-8"
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return "utf-16"
    detected = detect_encoding(data * (1 + _SAMPLE_BYTES // len(data)), max_len=0) or ""
    # GB2312 is the strictest: other encodings' bytes fail it, and the user is asked.
    return detected if detected.startswith(("big5", "gb")) else "gb2312"


def parse_entry(line: str) -> tuple[str, int | None]:
    """A dictionary line's word and frequency. A spreadsheet adds quotes and other columns."""
    line = line.rstrip(",;\t") or line
    entry = _ENTRY.fullmatch(line) if len(line) <= MAX_WORD_LENGTH else None
    word, frequency = (entry[1], entry[2] or entry[3]) if entry else (line, None)
    word = word.partition("\t")[0]
    is_quoted = len(word) > 2 and word[0] == word[-1] == '"'
    return word[1:-1] if is_quoted else word, int(frequency) if frequency else None
