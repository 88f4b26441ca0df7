"""All that a plugin needs, and the only module of tagtide that it should import."""

from tagtide.chain.batches import Batch, Examples, Passages, keep_columns
from tagtide.chain.brief import Brief, Memory
from tagtide.chain.document import Document
from tagtide.chain.hookspecs import InputStream, hookimpl
from tagtide.chain.lesson import Lesson
from tagtide.chain.neighbours import NeighbourVote, at_most
from tagtide.chain.options import stage
from tagtide.chain.predictions import Tag
from tagtide.chain.registry import register
from tagtide.chain.stages import (
    Chain,
    Classifier,
    Reader,
    Recipe,
    Selector,
    Stage,
    Teacher,
    Tokenizer,
    UpdatableClassifier,
    Weighter,
)
from tagtide.chain.state import State
from tagtide.chain.topics import TopicRow
from tagtide.compiled.arrays import Array, Matrix, offsets_of, with_values
from tagtide.compiled.kernels import cached_tables, helper, kernel
from tagtide.compiled.prefetching import prefetch
from tagtide.compiled.rows import top_of_rows, unit_rows, without_zeros
from tagtide.compiled.similarity import blocks, inverted_index, products
from tagtide.errors import ChainError, ConfigError, CorpusError, DocumentError, ServerError
from tagtide.progress import track
from tagtide.text.folding import known_characters, normalization_key
from tagtide.text.mentions import count_mentions, without_mentions
from tagtide.text.pages import main_text, parse_page, title_and_main_text
from tagtide.text.spans import Spans, Text, normalize
from tagtide.text.vocabulary import Vocabulary

__all__ = [
    "Array",
    "Batch",
    "Brief",
    "Chain",
    "ChainError",
    "Classifier",
    "ConfigError",
    "CorpusError",
    "Document",
    "DocumentError",
    "Examples",
    "InputStream",
    "Lesson",
    "Matrix",
    "Memory",
    "NeighbourVote",
    "Passages",
    "Reader",
    "Recipe",
    "Selector",
    "ServerError",
    "Spans",
    "Stage",
    "State",
    "Tag",
    "Teacher",
    "Text",
    "Tokenizer",
    "TopicRow",
    "UpdatableClassifier",
    "Vocabulary",
    "Weighter",
    "at_most",
    "blocks",
    "cached_tables",
    "count_mentions",
    "decode_page",
    "helper",
    "hookimpl",
    "inverted_index",
    "keep_columns",
    "kernel",
    "known_characters",
    "main_text",
    "normalization_key",
    "normalize",
    "offsets_of",
    "parse_page",
    "prefetch",
    "products",
    "register",
    "stage",
    "title_and_main_text",
    "top_of_rows",
    "track",
    "unit_rows",
    "with_values",
    "without_mentions",
    "without_zeros",
]


def decode_page(data: bytes) -> str:
    """Bytes as text, in the encoding that the corpus reader would find."""
    from tagtide.corpus import decoding  # which a worker has no other need of

    return decoding.decode_page(data)
