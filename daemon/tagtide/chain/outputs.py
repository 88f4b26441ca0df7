"""The fields that plugins add to each tag."""

from collections.abc import Sequence

from tagtide.chain.document import Document
from tagtide.chain.predictions import Tag
from tagtide.chain.registry import registry
from tagtide.errors import PluginError, TagtideError

_OURS = {*Tag.__struct_fields__, "id", "source", "model", "terms", "corrected"}


def output_columns(documents: Sequence[Document], tags: Sequence[Tag]) -> dict[str, list[str]]:
    """Each field's value for each document. An empty one stands for no field."""
    columns: dict[str, list[str]] = {}
    for entry in registry().outputs:
        try:
            if entry.name in _OURS or entry.name in columns:
                raise ValueError("a tag already has a field of that name")
            values = columns[entry.name] = list(entry.value(documents, tags))
            if len(values) != len(tags) or not all(isinstance(each, str) for each in values):
                raise TypeError("it must give a string for each document")
        except (TagtideError, MemoryError):
            raise
        except Exception as error:
            output = f"the output {entry.name!r} of {entry.origin.package}"
            raise PluginError(f"{output} failed: {type(error).__name__}: {error}") from error
    return columns
