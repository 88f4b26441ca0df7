"""From documents to term counts. Done once, however many models are then fitted on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tagtide.chain.batches import Batch, Examples, JoinedPassages, Passages
from tagtide.chain.document import Document
from tagtide.chain.fitted import Blame, TermFinder, learned, pieces, read
from tagtide.chain.identity import fingerprints
from tagtide.chain.stages import Chain
from tagtide.compiled.arrays import Array, Matrix
from tagtide.errors import CorpusError
from tagtide.progress import track
from tagtide.text.vocabulary import GrowingVocabulary, Vocabulary


@dataclass
class Counted:
    """Distinct documents as raw counts, over a vocabulary of both parts' terms."""

    finder: TermFinder
    labelled: Examples
    unlabeled: Batch


def count_corpus(
    chain: Chain, labelled: Sequence[Document], unlabeled: Sequence[Document] = (), seed: int = 0
) -> Counted:
    labels = sorted({document.label for document in labelled})
    if len(labels) < 2:
        found = f"only the label {labels[0]!r}" if labels else "no labelled document"
        raise CorpusError(f"the corpus has {found}; training needs examples of at least two labels")
    documents, targets, notes = _distinct(labelled, unlabeled, labels)
    finder, batch, vocabulary = _fit_and_count(chain, documents)
    size = len(targets)
    matrix = batch.matrix[:size] if size < len(batch) else batch.matrix
    if matrix.nnz == 0:
        raise CorpusError("the chain's tokenizer finds no term in any labelled document")
    examples = Examples(matrix, batch.texts[:size], targets, labels, vocabulary, seed, notes)
    return Counted(finder, examples, batch.take(np.arange(size, len(batch))))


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
) -> tuple[list[Document], Array, list[str]]:
    """One row for each text, so that no split can have it on both sides. Labelled rows lead."""
    documents = [*labelled, *unlabeled]
    _, firsts, groups = np.unique(fingerprints(documents), return_index=True, return_inverse=True)
    kept = np.sort(firsts)
    rows = np.searchsorted(kept, firsts[groups[: len(labelled)]])
    numbers = {label: number for number, label in enumerate(labels)}
    votes = np.zeros((rows.max() + 1, len(labels)), np.float32)
    for row, document in zip(rows.tolist(), labelled, strict=True):
        votes[row, numbers[document.label]] += 1
    targets = votes / votes.sum(axis=1, keepdims=True)
    return [documents[n] for n in kept], targets, _remarks(votes, labels)


def _remarks(votes: Array, labels: list[str]) -> list[str]:
    remarks = []
    if repeats := int(votes.sum(dtype=np.float64)) - len(votes):
        remarks.append(f"duplicate texts, learned once: {repeats:,}")
    if disputed := int((np.count_nonzero(votes, axis=1) > 1).sum()):
        remarks.append(f"texts under more than one label, shared between them: {disputed:,}")
    if lonely := [labels[n] for n in np.flatnonzero(np.count_nonzero(votes, axis=0) == 1)]:
        remarks.append(f"labels with only one example: {', '.join(lonely)}")
    return remarks
