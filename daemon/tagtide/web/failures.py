"""What went wrong, as a status and as JSON."""

import traceback

import msgspec

from tagtide.errors import ModelFileError, PluginError, ServerError, Step, TagtideError
from tagtide.runtime.log import log
from tagtide.web.wording import Words


class Refusal(Exception):
    def __init__(self, status: int, cause: str, step: Step | None = None) -> None:
        super().__init__(cause)
        self.status, self.step = status, step


class Failure(msgspec.Struct, frozen=True):
    error: str  # the cause
    step: Step | None
    advice: str  # for an editor, in the language of Accept-Language


def refusal_for(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, TagtideError):
        ours = isinstance(error, ModelFileError | PluginError)
        status = 503 if isinstance(error, ServerError) else 500 if ours else 422
        return Refusal(status, str(error), error.step)
    if isinstance(error, OSError):
        return Refusal(500, f"the server met a system error: {error.strerror}")
    # Its message may quote a document.
    where = traceback.extract_tb(error.__traceback__)[-1]
    log.error("a request failed", error=type(error).__name__, at=f"{where.filename}:{where.lineno}")
    return Refusal(500, f"the server raised {type(error).__name__}; its log says where")


def failure(refusal: Refusal, words: Words) -> Failure:
    return Failure(
        str(refusal), refusal.step, words.advice(str(refusal), refusal.status, refusal.step)
    )
