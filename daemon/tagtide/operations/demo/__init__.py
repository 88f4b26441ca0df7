"""The steps of `tagtide demo`: the real store, worker and round, on the bundled sample."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tagtide.chain.document import Document
from tagtide.corpus import read_labelled
from tagtide.redis.server import Server
from tagtide.retraining.round import Retraining
from tagtide.runtime.settings import Settings
from tagtide.store.labelling import store_labels
from tagtide.store.lease import leased
from tagtide.store.records import Round, text_pairs
from tagtide.transport.streams import publish, scan
from tagtide.worker.serving import LiveModel, learning_hooks
from tagtide.worker.worker import Worker

_LABELS_PER_TOPIC = 3
_TEST_EVERY = 4
_SETTINGS = Settings(burst=True)


class Sample(NamedTuple):
    labelled: list[Document]
    unlabeled: list[Document]
    test: list[Document]  # never learned from, with or without their labels


class Verdict(NamedTuple):
    document: Document
    label: str
    score: float

    @property
    def is_right(self) -> bool:
        return self.label == self.document.label


def load_sample() -> Sample:
    topics: dict[str, list[Document]] = {}
    for document in read_labelled(Path(__file__).with_name("news.tsv")):
        topics.setdefault(document.label, []).append(document)
    sample = Sample([], [], [])
    for rank, one_of_each in enumerate(zip(*topics.values(), strict=True)):
        later = sample.unlabeled if rank % _TEST_EVERY else sample.test
        (sample.labelled if rank < _LABELS_PER_TOPIC else later).extend(one_of_each)
    return sample


@dataclass
class Demo:
    server: Server

    def learn(self, documents: list[Document]) -> None:
        store_labels(self.server, documents)

    def retrain(self) -> Round:
        with leased(self.server) as lease:
            return Retraining(lease, [self.server], _SETTINGS).run()

    def stream(self, documents: list[Document], pooled: bool) -> list[Verdict]:
        """Send the documents, without their labels, through a worker."""
        server = self.server
        sources = list(publish(server, server.keys.input, map(_SETTINGS.layout.write, documents)))
        hooks = learning_hooks(server, _SETTINGS) if pooled else []
        Worker(server, _SETTINGS, LiveModel(server, _SETTINGS), hooks).run()
        labels = [text_pairs(e.fields) for e in scan(server, server.keys.labels, len(sources))]
        by_source = {label["source"]: label for label in labels}
        return [
            Verdict(document, by_source[source]["label"], float(by_source[source]["score"]))
            for document, source in zip(documents, sources, strict=True)
        ]
