"""One pass over a page's tags, before the parser, which cannot be stopped once it has begun.

The parser is quadratic in depth, in attributes and in formatting tags that are left open, so these
are estimated here. Scripts, styles and comments, which are half of a page, are dropped on the way.
"""

import numpy as np

from tagtide.compiled.arrays import Array
from tagtide.compiled.kernels import helper, kernel
from tagtide.errors import DocumentError

# Real news pages reach about 7,000 tags and 35 levels.
MAX_DEPTH, MAX_TAGS, MAX_ATTRIBUTES = 400, 200_000, 1000
TOO_DEEP = f"the page is nested past the limit of {MAX_DEPTH} levels"
_DEEP, _MANY, _WIDE = -1, -2, -3
_FAULTS = {
    _DEEP: TOO_DEEP,
    _MANY: f"the page has over the limit of {MAX_TAGS:,} tags, with the copies of unclosed ones",
    _WIDE: f"the page has a tag over the limit of {MAX_ATTRIBUTES:,} attributes",
}

_OTHER, _EMPTY, _CLOSED_BY_NEXT, _CELL, _TABLE, _FORMATTING, _CODE, _RAW, _DRAWING = range(9)
_KINDS = {
    _EMPTY: "area base br col embed frame hr img input link meta param source track wbr",
    _CLOSED_BY_NEXT: "a dd dt form li nobr option p tbody tr",
    _CELL: "td th",
    _TABLE: "table",
    # Left open, these are copied into each later block, until the table cell ends.
    _FORMATTING: "b big code em font i s small strike strong tt u",
    _CODE: "script style",
    _RAW: "title textarea xmp",  # like code, they hold no tags
    _DRAWING: "svg",  # only in here does a closing slash count
}
_LESS, _MORE, _SLASH, _EQUALS, _BANG, _DASH, _QUOTE, _APOSTROPHE, _SPACE = b"<>/=!-\"' "
_A, _Z, _LOWER = ord("a"), ord("z"), 0x20
_PADDING = b"\0" * 8  # so that looking ahead needs no check
# The extractor takes a Chinese character alone between tags for an icon, so it gets unseen company.
_JOINER = np.frombuffer("\u2060".encode(), np.uint8)
_KEYED = sorted(
    (int.from_bytes(name.encode()), kind) for kind in _KINDS for name in _KINDS[kind].split()
)
_KEYS, _KEY_KINDS = np.array(_KEYED).T.copy()


def checked(html: str, scripts: bool) -> tuple[str, bool]:
    """The page to parse, and whether it is so ill-formed that its depth is still in doubt."""
    # A page that was cut inside an emoji has half a pair.
    page = np.frombuffer(html.encode(errors="ignore") + _PADDING, np.uint8)
    out = np.empty(2 * len(page), np.uint8)
    length, unclosed = _scan(page, out, scripts, *np.empty((3, MAX_ATTRIBUTES + 1), np.int64))
    if length < 0:
        raise DocumentError(_FAULTS[length])
    return str(out[:length].data, "utf-8"), 3 * unclosed > MAX_DEPTH  # a cell implies two more


@kernel
def _scan(
    page: Array, out: Array, scripts: bool, opened: Array, styled: Array, styles: Array
) -> tuple[int, int]:
    """The length of `out`, or a fault; and the most elements that were ever without their end."""
    size = len(page) - 8
    at = copied = length = depth = tags = formats = unclosed = most = 0
    drawing = False
    while True:
        at = _find(page, _LESS, at, size)
        if at >= size:
            break
        if at >= 4 and page[at - 4] == _MORE and _is_wide_letter(page, at - 3) and at > copied:
            length = _copy(_JOINER, 0, 3, out, _copy(page, copied, at, out, length))
            copied = at
        tags += 1
        ends = int(page[at + 1] == _SLASH)
        if page[at + 1] == _BANG and page[at + 2] == page[at + 3] == _DASH:
            length = _copy(page, copied, at, out, length)
            at = copied = _comment_end(page, at, size)
            continue
        if not _A <= page[at + 1 + ends] | _LOWER <= _Z:
            at += 1
            continue
        name, start = _name(page, at + 1 + ends)
        at, attributes = _tag_end(page, start, size)
        kind = _kind(name)
        if attributes > MAX_ATTRIBUTES:
            return _WIDE, 0
        if kind in (_CODE, _RAW) and not ends and not (drawing and page[at - 2] == _SLASH):
            end, plain = _raw_end(page, at, size, name)
            if kind == _CODE and plain and not scripts:
                length, copied = _copy(page, copied, at, out, length), end
            at = end
        if kind == _FORMATTING:
            formats = _follow(styled, styles, formats, name, -1 if ends else _hash(page, start, at))
        elif not ends:
            tags += formats
        elif kind in (_CELL, _TABLE):
            formats = 0
        if ends or kind in (_CLOSED_BY_NEXT, _CELL):
            level = _last(opened, depth, name)
            unclosed -= level >= 0 and level == depth - 1
            depth = level if level >= 0 else depth
        drawing = not ends if kind == _DRAWING else drawing
        if not (ends or kind == _EMPTY or (drawing and page[at - 2] == _SLASH)):
            opened[depth] = name
            depth, unclosed = depth + 1, unclosed + 1
            most = max(most, unclosed + formats)
        if depth > MAX_DEPTH or tags > MAX_TAGS or formats >= MAX_ATTRIBUTES:
            return _DEEP if depth > MAX_DEPTH else _MANY, 0
    return _MANY if tags > MAX_TAGS else _copy(page, copied, size, out, length), most


@helper
def _find(page: Array, byte: int, at: int, size: int) -> int:
    while at < size and page[np.uint64(at)] != byte:
        at += 1
    return at


@helper
def _copy(source: Array, start: int, end: int, out: Array, length: int) -> int:
    for step in range(np.uint64(end - start)):
        out[np.uint64(length) + step] = source[np.uint64(start) + step]
    return length + end - start


@helper
def _is_wide_letter(page: Array, at: int) -> bool:
    """Whether a character of three bytes starts here, outside the area for private icons."""
    return bool(0xE0 <= page[at] <= 0xED or (page[at] == 0xEF and page[at + 1] >= 0xA4))


@helper
def _comment_end(page: Array, at: int, size: int) -> int:
    while True:
        at = _find(page, _MORE, at + 1, size)
        if at >= size:
            break
        dashes = at - 1 - (page[at - 1] == _BANG)
        if page[dashes] == _DASH and page[dashes - 1] == _DASH:
            return at + 1
    return size


@helper
def _name(page: Array, at: int) -> tuple[int, int]:
    """A tag's name as a number, and where it ends."""
    name = 0
    while page[at] > _SPACE and page[at] != _SLASH and page[at] != _MORE:
        name = (name << 8 | int(page[at]) | _LOWER) ^ name >> 56
        at += 1
    return name, at


@helper
def _kind(name: int) -> int:
    place = _last(_KEYS, len(_KEYS), name)
    return int(_KEY_KINDS[place]) if place >= 0 else _OTHER


@helper
def _tag_end(page: Array, at: int, size: int) -> tuple[int, int]:
    """Where the tag has ended, and how many attributes it has."""
    attributes, last, parted = 0, 0, True
    while at < size and page[at] != _MORE:
        byte = page[at]
        if last == _EQUALS and byte in (_QUOTE, _APOSTROPHE):
            at, last, parted = _find(page, byte, at + 1, size), 0, True
        elif byte <= _SPACE or byte == _SLASH:
            parted = True
        else:
            attributes += parted and last != _EQUALS and byte != _EQUALS
            last, parted = byte, False
        at += 1
    return min(at + 1, size), attributes


@helper
def _raw_end(page: Array, at: int, size: int, name: int) -> tuple[int, bool]:
    """Where the end tag starts, and whether that is sure: a comment in a script can defer it."""
    plain = True
    while True:
        at = _find(page, _LESS, at, size)
        if at >= size:
            break
        if page[at + 1] == _SLASH and page[at + 2] | _LOWER >= _A:
            other, after = _name(page, at + 2)
            if other == name:
                break
            at = after - 1
        plain &= page[at + 1] != _BANG or page[at + 2] != _DASH
        at += 1
    return min(at, size), plain


@helper
def _hash(page: Array, start: int, end: int) -> int:
    value = 0
    for at in range(start, end):
        value = (value * 31 + int(page[at])) & 0xFFFF_FFFF_FFFF
    return value


@helper
def _last(values: Array, count: int, wanted: int) -> int:
    while count and values[np.uint64(count - 1)] != wanted:
        count -= 1
    return count - 1


@helper
def _follow(styled: Array, styles: Array, count: int, name: int, style: int) -> int:
    """Keep each distinct formatting tag that is open. A `style` of -1 is an end tag."""
    if style >= 0 and _last(styles, count, style ^ name) < 0:
        styled[count], styles[count] = name, style ^ name
        return count + 1
    place = _last(styled, count, name)
    if style < 0 and place >= 0:
        styled[place], styles[place] = styled[count - 1], styles[count - 1]
        return count - 1
    return count
