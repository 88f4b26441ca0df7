"""A language model as a teacher, behind any OpenAI-compatible endpoint."""

from tagtide.plugin import Stage, hookimpl
from tagtide_llm.teacher import Llm


@hookimpl
def register_stages() -> dict[str, type[Stage]]:
    return {"llm": Llm}
