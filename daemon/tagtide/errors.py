"""What a user can put right. Each message names the thing, the cause and the way out."""

from typing import Literal

Step = Literal["learn", "train", "retrain", "models", "topics", "labels", "dead", "run", "status"]


class TagtideError(Exception):
    """Shown to the user as one message, with no traceback.

    `step` is what to do next, which each interface puts in its own words.
    """

    def __init__(self, message: str, step: Step | None = None) -> None:
        super().__init__(message)
        self.step = step


class ConfigError(TagtideError):
    """A bad flag, variable or config file."""


class ChainError(TagtideError):
    """A chain that cannot be built or trained as written."""


class PluginError(TagtideError):
    """A plugin that is missing, or that breaks its contract."""


class CorpusError(TagtideError):
    """A corpus that cannot be read, or cannot be learned from."""


class DocumentError(TagtideError):
    """One document that cannot be tagged. The others in its batch can."""


class ModelFileError(TagtideError):
    """A model file that cannot be read or written."""


class ServerError(TagtideError):
    """A server that cannot be used, for a reason that waiting will not cure."""
