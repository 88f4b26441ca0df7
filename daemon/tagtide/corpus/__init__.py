"""Reading and writing users' files."""

from tagtide.corpus.options import ReadOptions
from tagtide.corpus.reading import Source, read_batches, read_corpus, read_labelled
from tagtide.corpus.summary import Summary

__all__ = ["ReadOptions", "Source", "Summary", "read_batches", "read_corpus", "read_labelled"]
