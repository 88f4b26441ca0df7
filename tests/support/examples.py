"""Small matrices as the examples and batches that stages are given."""

import numpy as np

from tagtide.plugin import Batch, Examples, Matrix, Text, Vocabulary


def batch_of(rows):
    return Batch(Matrix(np.array(rows, np.float32)), [""] * len(rows))


def examples_of(rows, classes, labels=None):
    """`classes` holds label numbers, or whole rows of targets."""
    batch, targets = batch_of(rows), np.array(classes)
    if targets.ndim == 1:
        targets = np.eye(labels or targets.max() + 1)[targets]
    terms = [f"t{n}" for n in range(batch.matrix.shape[1])]
    vocabulary = Vocabulary(Text.of(terms), np.zeros(len(terms), np.uint8))
    names = [f"c{n}" for n in range(targets.shape[1])]
    return Examples(batch.matrix, batch.texts, targets.astype(np.float32), names, vocabulary)


def random_counts(documents=90, terms=40, labels=3, seed=0, lift=0.8):
    """Counts in which each label favours some terms, and the labels, which take turns."""
    random = np.random.default_rng(seed)
    classes = np.arange(documents) % labels
    favoured = np.arange(terms) % labels == classes[:, None]
    return random.poisson(0.3 + lift * favoured).astype(np.float32), classes


def fitted(stage, examples):
    return stage.loaded(stage.fit(examples))
