"""Bytes to text."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tagtide.corpus.rows import Rows
from tagtide.corpus.summary import Summary

BOM = "\ufeff"
DAMAGE = "\ufffd"
_SAMPLE_BYTES = 4096
_THREE_BYTES = re.compile("[^\x00-\u07ff\ufffd]")
# Files that go by these names hold Windows' additions to them as well.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950"}


def _detected(data: bytes) -> str:
    from resiliparse.parse.encoding import detect_encoding

    # The detector takes UTF-8 with emoji for a code page. No other encoding reads so well as UTF-8.
    text = data.decode(errors="replace")
    if 20 * text.count(DAMAGE, 0, -1) < len(data) - len(text) and _THREE_BYTES.search(text):
        return "utf-8"
    # ASCII lines only take time, and a headline alone is too little to judge by.
    data = b"\n".join(line for line in data.split(b"\n") if not line.isascii())
    return detect_encoding(data * 8 if len(data) < _SAMPLE_BYTES else data, max_len=0) or "utf-8"


def _codec(data: bytes, encoding: str | None) -> str:
    name = codecs.lookup(encoding or _detected(data)).name
    # The detector calls both byte orders little-endian.
    if (family := name.removesuffix("-le")) in ("utf-16", "utf-32"):
        return f"{family}-be" if data.startswith(BOM.encode(f"{family}-be")) else f"{family}-le"
    return _SUPERSETS.get(name, name)


def decode_page(data: bytes, encoding: str | None = None) -> str:
    """A page or a feed as text. Its own word on its charset is too often wrong to be asked."""
    return "".join(Decoder("", encoding, Summary()).chunks([data]))


def is_undecoded(text: str) -> bool:
    """Whether a file name or an argument holds bytes that the system's encoding could not read."""
    return any("\udc80" <= character <= "\udcff" for character in text)


@dataclass
class Decoder:
    """Decodes one file, and counts its damage."""

    name: str
    encoding: str | None
    summary: Summary
    damaged: bool = False

    def chunks(self, blocks: Iterable[bytes]) -> Iterator[str]:
        decoder = None
        for block in blocks:
            if decoder is None and self.encoding is None and block.isascii():
                yield block.decode()  # nothing to judge by yet
                continue
            if decoder is None:
                self.encoding = _codec(block, self.encoding)
                self.summary.encodings.add(self.encoding)
                decoder = codecs.getincrementaldecoder(self.encoding)("replace")
            yield self._checked(decoder.decode(block), block)
        if decoder:
            yield self._checked(decoder.decode(b"", final=True), b"")

    def _checked(self, text: str, block: bytes) -> str:
        # A replacement character that the file itself spells out is not damage.
        if DAMAGE in text and (count := text.count(DAMAGE) - block.count(DAMAGE.encode())) > 0:
            self.damaged = True
            self.summary.damaged_characters += count
            self.summary.damaged_files.add(self.name)
        # Files that were joined end to end have one in the middle too.
        return text.replace(BOM, "")

    def flag_garbled(self, batch: Rows) -> Rows:
        """Make problems of the rows that came out as nonsense."""
        reason = f"not valid {self.encoding}; name the file's encoding with --encoding"
        for row, each in enumerate(batch.documents if self.damaged else ()):
            if DAMAGE in each.label or _is_garbled(each.title + each.text + each.html):
                batch.problems[row] = reason
        return batch


def _is_garbled(text: str) -> bool:
    """Whether `text` was decoded wrongly, rather than having lost a few bytes."""
    damage = text.count(DAMAGE)
    if damage < 3 or damage * 100 < len(text):
        return False
    return damage * 2 > len(text) - len(text.encode("ascii", "ignore"))
