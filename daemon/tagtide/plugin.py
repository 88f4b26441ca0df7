"""All that a plugin needs, and the only module of tagtide that it should import."""

from tagtide.chain.arrays import Array, Matrix, offsets_of, with_values
from tagtide.chain.batches import Batch, Examples, Passages, keep_columns
from tagtide.chain.compiled import cached_tables, helper, kernel
from tagtide.chain.document import Document
from tagtide.chain.hookspecs import hookimpl
from tagtide.chain.prefetching import prefetch
from tagtide.chain.recipe import Lesson, Recipe
from tagtide.chain.registry import register
from tagtide.chain.spec import Chain
from tagtide.chain.stages import (
    Classifier,
    Reader,
    Selector,
    Stage,
    Tokenizer,
    UpdatableClassifier,
    Weighter,
)
from tagtide.chain.state import State
from tagtide.chain.terms.text import Spans, Text, normalize
from tagtide.chain.terms.vocabulary import Vocabulary
from tagtide.errors import ChainError, CorpusError, DocumentError
from tagtide.progress import track

__all__ = [
    "Array",
    "Batch",
    "Chain",
    "ChainError",
    "Classifier",
    "CorpusError",
    "Document",
    "DocumentError",
    "Examples",
    "Lesson",
    "Matrix",
    "Passages",
    "Reader",
    "Recipe",
    "Selector",
    "Spans",
    "Stage",
    "State",
    "Text",
    "Tokenizer",
    "UpdatableClassifier",
    "Vocabulary",
    "Weighter",
    "cached_tables",
    "helper",
    "hookimpl",
    "keep_columns",
    "kernel",
    "normalize",
    "offsets_of",
    "prefetch",
    "register",
    "track",
    "with_values",
]
