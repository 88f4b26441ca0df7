"""Who may do what: the tokens, and the browser's sign-in."""

import hmac
import time
from enum import Flag, auto

from tagtide.errors import ConfigError

SIGN_IN_SECONDS = 30 * 86400
_SHORTEST_EXPOSED = 16


class Power(Flag):
    NONE = 0
    TAG = auto()
    REVIEW = auto()
    MANAGE = auto()
    ALL = TAG | REVIEW | MANAGE


class Tokens:
    def __init__(self, full: str, tag: str = "", review: str = "", exposed: bool = False) -> None:
        given = [(full, Power.ALL), (tag, Power.TAG), (review, Power.REVIEW)]
        self._tokens = [(token.encode(), power) for token, power in given if token]
        if len(dict(self._tokens)) < len(self._tokens):
            raise ConfigError("token, tag_token and review_token must all differ")
        if exposed and any(len(token) < _SHORTEST_EXPOSED for token, _ in self._tokens):
            raise ConfigError(
                f"beyond this machine, a token needs at least {_SHORTEST_EXPOSED} characters; "
                "`openssl rand -hex 16` makes one"
            )

    def power_of(self, token: bytes) -> Power:
        for known, power in self._tokens:
            if hmac.compare_digest(known, token):
                return power
        return Power.NONE

    @staticmethod
    def cookie_for(token: bytes, until: str = "") -> str:
        """Not the token itself, since a browser sends its cookies to every port of a host."""
        until = until or str(int(time.time()) + SIGN_IN_SECONDS)
        return f"{until}.{hmac.new(token, until.encode(), 'sha256').hexdigest()}"

    def power_of_cookie(self, cookie: str) -> Power:
        until = cookie.partition(".")[0]
        if cookie.isascii() and until.isdigit() and len(until) < 12 and int(until) > time.time():
            for token, power in self._tokens:
                if hmac.compare_digest(self.cookie_for(token, until), cookie):
                    return power
        return Power.NONE
