"""Trains variants of a chain on one corpus, counting its terms once for each tokenizer."""

import html
import random
import re
import time
import timeit
from collections import defaultdict

from benchmarks.corpora import split_file
from tagtide.chain.batches import keep_columns
from tagtide.chain.document import Document
from tagtide.chain.lesson import Lesson
from tagtide.chain.spec import load_chain
from tagtide.corpus import read_labelled
from tagtide.evaluation.scores import evaluate
from tagtide.learning.counting import count_corpus, count_documents
from tagtide.learning.fitting import fit


class Trials:
    def __init__(self, name, training, test, unlabeled=()):
        self.name, self.training, self.test, self.unlabeled = name, training, test, unlabeled
        self._counted = {}

    @classmethod
    def on(cls, corpus):
        return cls(corpus.name, *(read_labelled(split_file(corpus, s)) for s in ("train", "test")))

    def as_pages(self):
        return Trials(self.name, list(map(_page, self.training)), list(map(_page, self.test)))

    def with_few_labels(self, per_label, seed):
        """The rest of the training documents lose their labels."""
        by_label = defaultdict(list)
        for document in random.Random(seed).sample(self.training, len(self.training)):
            by_label[document.label].append(document)
        kept = [document for group in by_label.values() for document in group[:per_label]]
        rest = [Document(d.text, d.title) for group in by_label.values() for d in group[per_label:]]
        return Trials(self.name, kept, self.test, rest)

    def model(self, name, options=None, taught=False):
        """Uncalibrated, which changes no label."""
        chain = load_chain(name, options)
        counted = self._count(chain)
        examples = counted.labelled
        if taught:
            lesson = Lesson(examples, counted.unlabeled, lambda more: fit(chain, more).score)
            examples = lesson.with_guesses(chain.recipe.teach(lesson))
        return fit(chain, examples).model(counted.finder)

    def result(self, name, options=None, taught=False):
        return evaluate(self.model(name, options, taught), self.test)

    def seconds(self, name, options):
        """CPU time from counts to the test set's scores: the least of five runs."""
        chain = load_chain(name, options)
        examples, test = self._counts(chain)
        return min(
            timeit.repeat(
                lambda: fit(chain, examples).score(test), timer=time.process_time, number=1
            )
        )

    def peer_accuracy(self, name, options, estimator):
        """Of a scikit-learn classifier on the chain's vectors."""
        chain = load_chain(name, options | {"classifier": "centroid"})
        examples, test = self._counts(chain)
        fitted = fit(chain, examples)
        known, unseen = (
            fitted.scorer.weigh(keep_columns(part.matrix, fitted.columns))
            for part in (examples, test)
        )
        estimator.fit(known, [examples.labels[number] for number in examples.classes])
        return estimator.score(unseen.sorted_indices(), [d.label for d in self.test])

    def _counts(self, chain):
        counted = self._count(chain)
        test, _ = count_documents(counted.finder, self.test, counted.labelled.vocabulary)
        return counted.labelled, test

    def _count(self, chain):
        key = repr((chain.reader, chain.tokenizer))
        if key not in self._counted:
            self._counted[key] = count_corpus(chain, self.training, self.unlabeled)
        return self._counted[key]


def _page(document):
    """A made-up page: the first line or sentence is its title, and the next is in bold."""
    parts = re.split(r"[\n。]\s*", html.escape(document.text.strip()), maxsplit=2)
    title, lead, rest = [*parts, "", ""][:3]
    page = f"<title>{title}</title><article><p><b>{lead}。</b>{rest}</p></article>"
    return Document(html=page, label=document.label)
