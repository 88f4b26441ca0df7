"""What scraping and pasting leave in plain text: entities, markup, escapes and links."""

import html
import re

_BLOCK_TAGS = (
    "p|br|hr|div|li|ul|ol|dl|dt|dd|h[1-6]|table|caption|tbody|thead|tr|td|th|img|center|section|"
    "article|html|head|body|title|meta|link|header|footer|aside|figure|figcaption|blockquote|pre|"
    "iframe|video|audio|source|embed|object|param|form|input|button|noscript|script|style"
)
# Word and WPS add tags with a prefix, such as <o:p> and <st1:place>.
_INLINE_TAGS = r"a|b|i|u|em|strong|span|font|big|small|sub|sup|mark|wbr|(?:[ovw]|st\d):\w+"
# Only HTML's own names, so that a ticker such as <IBM> stays. A tag may be cut short at the end.
_ATTRIBUTES = (
    r"(?:\s*+/?(?:>|\Z)|\s++[\w:-]{1,40}\s?="
    r'(?:(?:[^<>"]++|"[^<"\n]*+"(?=[\s/>])|")*+>|[^<>]{0,2000}+\Z))'
)
_BLOCK_TAG = re.compile(rf"</?(?:{_BLOCK_TAGS}){_ATTRIBUTES}", re.IGNORECASE)
_INLINE_TAG = re.compile(rf"</?(?:{_INLINE_TAGS}){_ATTRIBUTES}|</?\Z", re.IGNORECASE)
_SCRIPT = r"(?:[^<]++|<(?!/?(?:script|style)))*+"
# A script left open runs to the end only if it starts like code, not like a sentence about one.
_UNSHOWN = re.compile(
    rf"<(?:(script|style)\b[^<>]*+>(?:{_SCRIPT}</\1\s*+>|(?=\s*+[ -~]{{0,40}}[{{=]){_SCRIPT}\Z)"
    r"|!--(?:[^<-]++|-(?!->)|<(?!!--))*+(?:-->|\Z)"
    r"|(?:!doctype|\?xml)[^<>]*+>)",
    re.IGNORECASE,
)
_NAMES = "nbsp|ensp|emsp|thinsp|quot|apos|[lr][sda]quo|[mn]dash|hellip|middot"
_CUT_ENTITY = r"(?:nbs?|e[mn]s?|am|quo?|[lr][sd]qu?|[mn]das?|hell?i?|midd?o?|#x?\w{0,5})\Z"
_SPACE_ENTITY = re.compile(rf"&(?:amp;)*(?:nbsp;?|{_CUT_ENTITY})", re.IGNORECASE | re.ASCII)
# The usual names are known without their semicolon, which scrapers drop with other punctuation.
_ENTITY = re.compile(
    r"&(?:amp;)*"
    rf"(#\d{{1,7}}|#[xX][\da-fA-F]{{1,6}}|[a-zA-Z]{{2,8}}(?=;)|{_NAMES}|(?:[lg]t|amp)\b);?",
    re.ASCII,
)
_SPACE_ESCAPE = re.compile(r"\\(?:[nrt]|xa0)")
_CODE_ESCAPE = re.compile(r"\\(u[\da-fA-F]{4}|U000[\da-fA-F]{5})")
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}[a-zA-Z]")
_ADDRESS = r"https?://[\w.~:/?#@!$&*+,;=%-]*+"
_LINK = re.compile(_ADDRESS, re.ASCII)
# Markdown's pictures and links. A link's words stay.
_MARKDOWN = re.compile(rf"!\[[^\[\]]*+\]\({_ADDRESS}\)|\[([^\[\]]*+)\]\({_ADDRESS}\)", re.ASCII)
_FORUM_TAG = re.compile(r"\[/?(?:b|i|u|url|img|color|size|font|align|quote)(?:=[^\[\]]*+)?\]")
# Two replacement characters, written as UTF-8 and read back as GBK.
_REPLACED = "锟斤拷"


def may_hold_debris(text: str) -> bool:
    # Looking for one character is far quicker than any pattern, and most texts are clean.
    if "&" in text or "<" in text or "\\" in text or "\x1b" in text or "锟" in text:
        return True
    return "/" in text and ("://" in text or "[/" in text)


def without_debris(text: str) -> str:
    if "\\" in text:
        text = _SPACE_ESCAPE.sub(" ", text).replace("\\/", "/").replace('\\"', '"')
        text = _CODE_ESCAPE.sub(lambda found: chr(int(found[1][1:], 16)), text)
    if "&" in text:
        text = _SPACE_ENTITY.sub(" ", text)
        text = _ENTITY.sub(_unescaped, text)
    if "<" in text:
        text = _without_markup(text)
    if "/" in text:
        text = _without_links(text)
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    return text.replace(_REPLACED, "") if "锟" in text else text


def _unescaped(entity: re.Match[str]) -> str:
    return html.unescape(f"&{entity[1]};")


def _without_markup(text: str) -> str:
    if "<![CDATA[" in text:
        text = text.replace("<![CDATA[", "").replace("]]>", "")
    return _INLINE_TAG.sub("", _BLOCK_TAG.sub(" ", _UNSHOWN.sub("", text)))


def _without_links(text: str) -> str:
    if "[/" in text:
        text = _FORUM_TAG.sub("", text)
    if "://" in text:
        text = _LINK.sub(" ", _MARKDOWN.sub(r"\1", text) if "](" in text else text)
    return text
