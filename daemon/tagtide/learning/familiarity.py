"""Learns which terms a model's news is written in, so that it abstains on another language."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from scipy.sparse import vstack

from tagtide.chain.decision import Familiarity
from tagtide.chain.document import Document
from tagtide.chain.fitted import pieces, read
from tagtide.chain.model import Model
from tagtide.chain.topics import NONE
from tagtide.compiled.arrays import Array, Matrix
from tagtide.text.vocabulary import Vocabulary

_SAMPLE, _SAMPLE_CHARACTERS = 1000, 200_000
_EVERYDAY_TERMS = 4000
_LEAST_SCRIPT = 0.1  # of the terms; Chinese news has Latin names, and is not written in them
# Many languages share an alphabet, and a few of its words. Chinese is told by its script alone.
_FLOORS, _CHINESE_FLOOR = (0.02, 0.12), 0.001


def fit_familiarity(model: Model, labelled: Sequence[Document]) -> Familiarity:
    tallies = [
        model.finder.find(read(model.finder.reader, piece)).tally
        for piece in pieces(_even_sample(labelled))
    ]
    counts = Matrix(vstack([model.vocabulary.count(tally) for tally in tallies], format="csr"))
    terms = np.concatenate([np.diff(tally.offsets) for tally in tallies])
    frequency = np.bincount(counts.indices, minlength=len(model.vocabulary))
    common = np.argsort(-frequency, kind="stable")[: min(_EVERYDAY_TERMS, (frequency > 0).sum())]
    everyday = np.zeros(len(frequency) + 1, np.uint8)
    scripts = _scripts(model.vocabulary.take(common))
    usual = _usual(scripts, frequency[common])
    everyday[common] = [script in usual for script in scripts]
    if model.scorer.classifier.reads_text or not everyday.any():
        return Familiarity()

    def rates(marked: Array) -> Array:
        return np.asarray((counts @ marked)[terms > 0] / terms[terms > 0])

    # A term of one document alone is one that a new document would not be known by.
    unseen = np.quantile(rates(everyday[:-1] * (frequency > 1)), 0.02) / 2
    floor = _CHINESE_FLOOR if "CJK" in usual else np.clip(unseen, *_FLOORS)
    # A second language among the examples turns the test off, since its news is wanted.
    floor = min(floor, np.quantile(rates(everyday[:-1]), 0.01) / 2)
    return Familiarity(everyday[: np.flatnonzero(everyday)[-1] + 2].copy(), float(floor))


def _even_sample(labelled: Sequence[Document]) -> list[Document]:
    """The topics take turns, so that a small one in a language of its own is heard."""
    by_topic = defaultdict(list)
    for row in np.random.default_rng(0).permutation(len(labelled)).tolist():
        if labelled[row].label != NONE:
            by_topic[labelled[row].label].append(labelled[row])
    sample = [each for turn in zip_longest(*by_topic.values()) for each in turn if each][:_SAMPLE]
    sizes = np.cumsum([len(each.text) for each in sample])
    return sample[: max(int(np.searchsorted(sizes, _SAMPLE_CHARACTERS)), _SAMPLE // 8)]


def _scripts(terms: Vocabulary) -> list[str]:
    """Digits and punctuation belong to every language, so they are in no script."""
    codes, offsets = terms.spellings
    initials = list(map(chr, np.append(codes, 0)[offsets[:-1]].tolist()))
    names = {c: unicodedata.name(c, "").split(" ")[0] for c in set(initials) if c.isalpha()}
    return [names.get(initial, "") for initial in initials]


def _usual(scripts: list[str], frequency: Array) -> set[str]:
    usage: Counter[str] = Counter()
    for script, documents in zip(scripts, frequency.tolist(), strict=True):
        usage[script] += documents if script else 0
    least = _LEAST_SCRIPT * usage.total()
    return {script for script in usage if usage[script] > least}
