"""The chat completions protocol. No error quotes a reply, which may echo the key or a document."""

import random
import re
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx
import msgspec

from tagtide_llm.budget import Budget

KEY_VARIABLE = "TAGTIDE_LLM_KEY"
_ATTEMPTS = 4
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 60.0
_MOST_BYTES = 1 << 20
_PASSING = {408, 409, 429}  # and every 5xx
_ABOUT_ONE_REQUEST = {400, 413, 422}  # such as a content filter's refusal
_NO_MONEY = "insufficient_quota"  # a 429 that waiting does not cure
_WAYS_OUT = {
    401: f"check {KEY_VARIABLE}",
    402: "check the account's balance",
    403: "check that the key may use this model",
    404: "check the URL and the model's name",
}


class Unavailable(Exception):
    """There is no use in asking more just now."""


class Unanswered(Exception):
    """This question got no answer. The next one may."""


class _Passing(Exception):
    def __init__(self, cause: str, pause: float | None = None) -> None:
        super().__init__(cause)
        self.pause = pause


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message


class _Completion(msgspec.Struct):
    choices: list[_Choice]


class Endpoint:
    """Threads may share one. Once it is `Unavailable` to one of them, it is to all."""

    def __init__(self, url: str, model: str, key: str, timeout: float, budget: Budget) -> None:
        self._url = f"{url.rstrip('/').removesuffix('/chat/completions')}/chat/completions"
        self._model, self._key, self._timeout, self._budget = model, key, timeout, budget
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._client = httpx.Client(headers=headers, timeout=timeout)
        self._given_up, self._resume_at = threading.Event(), 0.0

    def close(self) -> None:
        self._given_up.set()
        self._client.close()

    def complete(self, instructions: str, text: str) -> str | None:
        """The model's reply. None if the budget is spent, or another thread has given up."""
        try:
            for attempt in range(1, _ATTEMPTS + 1):
                waiting = max(self._resume_at - time.monotonic(), 0)
                if self._given_up.wait(waiting) or not self._budget.spend():
                    break
                try:
                    return self._attempt(instructions, text)
                except _Passing as failure:
                    self._pause(failure, attempt)
        except Unavailable:
            self._given_up.set()
            raise
        return None

    def _pause(self, failure: _Passing, attempt: int) -> None:
        """For every thread, as a rate limit is the account's."""
        pause = failure.pause or _FIRST_PAUSE * 2 ** (attempt - 1) * random.uniform(0.75, 1)
        if pause > _LONGEST_PAUSE:
            raise Unavailable(f"{failure}, and asked for a pause of {pause:,.0f} s") from None
        if attempt == _ATTEMPTS or not self._budget.left:
            raise Unavailable(str(failure)) from None
        self._resume_at = max(self._resume_at, time.monotonic() + pause)

    def _attempt(self, instructions: str, text: str) -> str:
        # No temperature and no limit on tokens: reasoning models refuse the usual names of both.
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": text}]
        try:
            response, body = self._post({"model": self._model, "messages": messages})
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            self._budget.spend(-1)
            raise _Passing(f"cannot be reached ({error})") from None
        except httpx.TimeoutException:
            raise _Passing(f"took longer than the timeout of {self._timeout:g} s") from None
        except httpx.HTTPError as error:
            raise _Passing(f"broke off ({type(error).__name__})") from None
        if not response.is_success:
            raise self._refusal(response, body)
        try:
            return msgspec.json.decode(body, type=_Completion).choices[0].message.content or ""
        except (ValueError, IndexError, RecursionError, msgspec.MsgspecError):
            raise Unanswered("was not a chat completion") from None

    def _post(self, request: Mapping[str, object]) -> tuple[httpx.Response, bytes]:
        deadline, body = time.monotonic() + self._timeout, bytearray()
        plain = {"Accept-Encoding": "identity"}
        with self._client.stream("POST", self._url, json=request, headers=plain) as response:
            for chunk in response.iter_raw():
                body += chunk
                if len(body) > _MOST_BYTES:
                    raise Unanswered(f"was over the limit of {_MOST_BYTES >> 20} MiB")
                if time.monotonic() > deadline:  # the client's own timeout is for each read
                    raise httpx.ReadTimeout("")
        return response, bytes(body)

    def _refusal(self, response: httpx.Response, body: bytes) -> Exception:
        status, names = response.status_code, _error_names(body)
        shown = [name for name in names if not self._key or self._key not in name][:1]
        answer = " ".join([str(status), httpx.codes.get_reason_phrase(status)]).strip()
        answer += "".join(f" ({name})" for name in shown)
        if status in _ABOUT_ONE_REQUEST:
            return Unanswered(f"was {answer}")
        if _NO_MONEY in names:
            return Unavailable(f"answered {answer}; {_WAYS_OUT[402]}")
        if status in _PASSING or response.is_server_error:
            return _Passing(f"answered {answer}", _asked_pause(response.headers))
        return Unavailable(f"answered {answer}; {_WAYS_OUT.get(status, 'check the URL')}")


def _error_names(body: bytes) -> list[str]:
    """The error's `code` and `type`, where they look like names."""
    with suppress(
        ValueError, LookupError, TypeError, AttributeError, RecursionError, msgspec.MsgspecError
    ):
        names = map(msgspec.json.decode(body)["error"].get, ("code", "type"))
        return [name for name in map(str, names) if re.fullmatch("[a-z_]{1,40}", name)]
    return []


def _asked_pause(headers: httpx.Headers) -> float | None:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return None
