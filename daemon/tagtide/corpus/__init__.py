"""Reading and writing users' files."""

from tagtide.chain.topics import TopicRow
from tagtide.corpus.options import ReadOptions
from tagtide.corpus.reading import Source, read_batches, read_corpus, read_labelled, read_unlabelled
from tagtide.corpus.summary import Summary
from tagtide.corpus.topic_lists import read_topics

__all__ = [
    "ReadOptions",
    "Source",
    "Summary",
    "TopicRow",
    "read_batches",
    "read_corpus",
    "read_labelled",
    "read_topics",
    "read_unlabelled",
]
