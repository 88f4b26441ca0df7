"""The steps of `tagtide demo`: the real store, worker and round, on the bundled sample."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tagtide.chain.document import Document
from tagtide.corpus import TopicRow, read_labelled, read_topics
from tagtide.errors import ServerError
from tagtide.operations.project import Project
from tagtide.operations.topics import declare
from tagtide.redis.server import Server
from tagtide.retraining.round import Retraining
from tagtide.runtime.settings import Settings, load_settings
from tagtide.store.lease import leased
from tagtide.store.records import Round
from tagtide.transport.entries import text_pairs
from tagtide.transport.streams import publish, scan
from tagtide.worker.serving import LiveModel, learning_hooks
from tagtide.worker.worker import Worker

_TEST_EVERY = 4
_SETTINGS = Settings(burst=True)
_BETWEEN_BURSTS = Settings()  # a burst's round would read the test headlines from the input


class Sample(NamedTuple):
    topics: list[TopicRow]
    unlabeled: list[Document]
    test: list[Document]  # never learned from, with or without their labels


class Graded(NamedTuple):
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
    sample = Sample(read_topics(Path(__file__).with_name("topics.csv")), [], [])
    for rank, one_of_each in enumerate(zip(*topics.values(), strict=True)):
        (sample.unlabeled if rank % _TEST_EVERY else sample.test).extend(one_of_each)
    return sample


@dataclass
class Demo:
    server: Server

    def declare(self, topics: list[TopicRow]) -> None:
        declare(Project(_SETTINGS, lambda: [self.server]), topics, "import topics.csv")

    @contextmanager
    def running(self) -> Iterator[Project]:
        """With a worker, so that news which is brought in gets tagged."""
        server = self.server
        if server.address == "fakeredis":  # which a round's own process could not reach
            raise ServerError("the console needs redis-server or valkey-server; install one")
        settings = load_settings(redis=server.address, stream=server.keys.input)
        worker = Worker(
            server, settings, LiveModel(server, settings), learning_hooks(server, settings)
        )
        (thread := threading.Thread(target=worker.run, daemon=True)).start()
        try:
            yield Project(settings, lambda: [server])
        finally:
            worker.stop()
            thread.join()

    def retrain(self) -> Round:
        with leased(self.server) as lease:
            return Retraining(lease, [self.server], _BETWEEN_BURSTS).run()

    def stream(self, documents: list[Document], pooled: bool) -> list[Graded]:
        """Send the documents, without their labels, through a worker."""
        server = self.server
        sources = list(publish(server, server.keys.input, map(_SETTINGS.layout.write, documents)))
        hooks = learning_hooks(server, _SETTINGS) if pooled else []
        Worker(server, _SETTINGS, LiveModel(server, _SETTINGS), hooks).run()
        labels = [text_pairs(e.fields) for e in scan(server, server.keys.labels, len(sources))]
        by_source = {label["source"]: label for label in labels}
        return [
            Graded(document, by_source[source]["label"], float(by_source[source]["score"]))
            for document, source in zip(documents, sources, strict=True)
        ]
