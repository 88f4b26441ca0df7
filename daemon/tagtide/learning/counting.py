"""From documents to term counts. Done once, however many models are then fitted on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tagtide.chain.batches import Batch, Examples, JoinedPassages, Passages, memberships
from tagtide.chain.document import Document
from tagtide.chain.fitted import Blame, TermFinder, learned, pieces, read
from tagtide.chain.identity import fingerprints
from tagtide.chain.stages import Chain
from tagtide.compiled.arrays import Array, Matrix
from tagtide.errors import CorpusError
from tagtide.learning.copies import UNLABELED, originals
from tagtide.learning.several import has_several, topics_of, votes_of
from tagtide.progress import track
from tagtide.text.vocabulary import GrowingVocabulary, Vocabulary

LONELY = "labels with only one example"


@dataclass
class Counted:
    """Distinct documents as raw counts, over a vocabulary of both parts' terms."""

    finder: TermFinder
    labelled: Examples
    unlabeled: Batch
    documents: list[Document]  # one for each row of the two parts
    rows: Array  # for each document that was given, the row that stands for it


def count_corpus(
    chain: Chain, labelled: Sequence[Document], unlabeled: Sequence[Document] = (), seed: int = 0
) -> Counted:
    """A text and its near copies get one row, so that no split can have it on both sides."""
    labels, several = topics_of(labelled), has_several(labelled)
    documents, rows, votes = _distinct(labelled, unlabeled, labels)
    finder, batch, vocabulary = _fit_and_count(chain, documents)
    classes = _numbered(memberships(votes)) if several else votes.argmax(axis=1)
    classes = np.pad(classes, (0, len(batch) - len(votes)), constant_values=UNLABELED)
    kept, merged = np.unique(originals(batch.matrix, classes), return_inverse=True)
    size = int(np.searchsorted(kept, len(votes)))
    notes = _remarks(labelled, rows, votes, len(votes) - size, labels)
    part, votes = batch if size == len(batch) else batch.take(kept[:size]), votes[kept[:size]]
    if part.matrix.nnz == 0:
        raise CorpusError("the chain's tokenizer finds no term in any labelled document")
    votes /= votes.sum(axis=1, keepdims=True)
    examples = Examples(
        part.matrix, part.texts, votes, labels, vocabulary, seed, notes, several=several
    )
    documents = [documents[row] for row in kept]
    return Counted(finder, examples, batch.take(kept[size:]), documents, merged[rows])


def count_documents(
    finder: TermFinder, documents: Sequence[Document], known: Vocabulary
) -> tuple[Batch, Vocabulary]:
    """Count with a fitted reader and tokenizer. New terms are added after the `known` ones."""
    return _count(finder, [read(finder.reader, piece) for piece in pieces(documents)], known)


def _fit_and_count(
    chain: Chain, documents: Sequence[Document]
) -> tuple[TermFinder, Batch, Vocabulary]:
    states = {"reader": learned(chain.reader, documents)}
    with Blame(chain.reader):
        reader = chain.reader.loaded(states["reader"])
    parts = [read(reader, piece) for piece in track(list(pieces(documents)), "Reading")]
    states["tokenizer"] = learned(chain.tokenizer, [text for p in parts for text in p.texts])
    finder = TermFinder(chain, states)
    return finder, *_count(finder, parts, Vocabulary.empty())


def _count(
    finder: TermFinder, parts: Sequence[Passages], known: Vocabulary
) -> tuple[Batch, Vocabulary]:
    growing = GrowingVocabulary(known)
    columns, counts, lengths = [], [], [np.zeros(1, np.int32)]
    for passages in track(parts, "Tokenizing"):
        terms = finder.find(passages)
        columns.append(growing.columns(*terms))
        counts.append(terms.tally.counts.copy())  # a view would hold on to its spare room
        lengths.append(np.diff(terms.tally.offsets))
    vocabulary, rows = growing.finish(), np.concatenate(lengths).cumsum()
    if rows[-1] > np.iinfo(np.int32).max:
        raise CorpusError("the corpus is over the limit of 2 billion term counts; use less of it")
    arrays = (np.concatenate(counts), np.concatenate(columns), rows.astype(np.int32))
    texts = [text for passages in parts for text in JoinedPassages(passages)]
    return Batch(Matrix(arrays, shape=(len(texts), len(vocabulary))), texts), vocabulary


def _distinct(
    labelled: Sequence[Document], unlabeled: Sequence[Document], labels: list[str]
) -> tuple[list[Document], Array, Array]:
    """Each text once, the row of each document, and the labels' votes. Labelled rows lead."""
    documents = [*labelled, *unlabeled]
    _, firsts, groups = np.unique(fingerprints(documents), return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    rows = np.argsort(order)[groups]
    votes = votes_of(labelled, rows[: len(labelled)], labels)
    return [documents[n] for n in firsts[order]], rows, votes


def _numbered(sets: Array) -> Array:
    """One number for each distinct row."""
    return np.unique(np.packbits(sets, axis=1), axis=0, return_inverse=True)[1].ravel()


def _remarks(
    labelled: Sequence[Document], rows: Array, votes: Array, near_copies: int, labels: list[str]
) -> list[str]:
    remarks = []
    if count := sum(len(document.labels) > 1 for document in labelled):
        rare = "" if has_several(labelled) else ", too few for the model to give more than one"
        remarks.append(f"documents with several topics: {count:,}{rare}")
    if repeats := len(labelled) - len(votes):
        remarks.append(f"duplicate texts, learned once: {repeats:,}")
    if near_copies:
        remarks.append(f"near copies, learned once: {near_copies:,}")
    sizes, rows = [len(document.topics) for document in labelled], rows[: len(labelled)]
    if disputed := len(np.unique(rows[np.count_nonzero(votes, axis=1)[rows] > sizes])):
        remarks.append(f"texts under more than one label, shared between them: {disputed:,}")
    if lonely := [labels[n] for n in np.flatnonzero(np.count_nonzero(votes, axis=0) == 1)]:
        remarks.append(f"{LONELY}: {', '.join(lonely)}")
    return remarks
