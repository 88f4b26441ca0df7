"""Keeps the credentials in URLs off standard error, whichever library writes the message."""

import io
import re
import sys
from collections.abc import Iterable

_HIDDEN = "***"
# A path keeps only one of the two slashes. `host/@name` and `host:80/@name` hold no credentials.
_USER = re.compile(
    r"""(?<=\w:/)(/?+)(?:[^\s/"']{1,256}@|[^\s/:"']{0,256}:(?!\d+/)[^\s"]{1,256}@)+"""
)
_OPTION = re.compile(r"""(?<=password=)[^\s&"']+""")
# An argument's ends are known, so its password may hold any character.
_IN_ARGUMENT = re.compile(r"(?:\w://[^/:]*:|^[\w.-]*:(?!//))(.+)@|password=([^&]+)", re.DOTALL)


def without_credentials(message: str, arguments: Iterable[str] = ()) -> str:
    for found in (found for each in arguments for found in _IN_ARGUMENT.finditer(each)):
        form, secret = (":{}@", found[1]) if found[1] else ("password={}", found[2])
        for spelling in (secret, repr(secret)[1:-1], re.sub("/+", "/", secret)):
            message = message.replace(form.format(spelling), form.format(_HIDDEN))
    return _OPTION.sub(_HIDDEN, _USER.sub(rf"\1{_HIDDEN}@", message))


class _Hiding(io.TextIOWrapper):
    def write(self, text: str) -> int:
        super().write(
            without_credentials(text, sys.argv[1:]) if "@" in text or "password=" in text else text
        )
        return len(text)


def hide_credentials() -> None:
    if isinstance(sys.stderr, io.TextIOWrapper):
        # click would write around a stream that takes only ASCII.
        encoding = "utf-8" if sys.stderr.encoding == "ascii" else sys.stderr.encoding
        sys.stderr = _Hiding(sys.stderr.buffer, encoding, "backslashreplace", line_buffering=True)
