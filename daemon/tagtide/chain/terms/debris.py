"""What scraping and pasting leave in plain text: entities, stray tags and escapes."""

import html
import re

_BLOCK_TAGS = "p|br|hr|div|li|ul|ol|h[1-6]|table|tbody|thead|tr|td|th|img|center|section|article"
_INLINE_TAGS = "a|b|i|u|em|strong|span|font|big|small|sub|sup|o:p"
# Only HTML's own names, so that a ticker such as <IBM> stays. A tag may be cut short at the end.
_ATTRIBUTES = r"(?:\s*/?>|\s+[\w:-]{1,40}\s?=[^<>]{0,2000}+(?:>|\Z))"
_BLOCK_TAG = re.compile(rf"</?(?:{_BLOCK_TAGS}){_ATTRIBUTES}", re.IGNORECASE)
_INLINE_TAG = re.compile(rf"</?(?:{_INLINE_TAGS}){_ATTRIBUTES}|<!\[CDATA\[", re.IGNORECASE)
_SPACE_ENTITY = re.compile(r"&(?:amp;)*(?:nbsp;?|(?:nbs?|#x?\w{0,5})\Z)", re.IGNORECASE | re.ASCII)
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7};|#[xX][\da-fA-F]{1,6};|[a-zA-Z]{2,8};|quot|[lg]t\b)")
_SPACE_ESCAPE = re.compile(r"\\(?:[nrt]|xa0)")
_CODE_ESCAPE = re.compile(r"\\u([\da-fA-F]{4})")
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}[a-zA-Z]")


def may_hold_debris(text: str) -> bool:
    # Looking for one character is far quicker than any pattern, and most texts are clean.
    return "&" in text or "<" in text or "\\" in text or "\x1b" in text


def without_debris(text: str) -> str:
    if "\\" in text:
        text = _CODE_ESCAPE.sub(lambda found: chr(int(found[1], 16)), _SPACE_ESCAPE.sub(" ", text))
    if "&" in text:
        text = _SPACE_ENTITY.sub(" ", text)
        text = _ENTITY.sub(lambda found: html.unescape(f"&{found[1]}"), text)
    if "<" in text:
        text = _INLINE_TAG.sub("", _BLOCK_TAG.sub(" ", text))
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    return text
