"""What runs in a process of its own, so that its time and memory are its alone."""

import json
import sys
import time
from collections import Counter
from itertools import cycle, islice
from statistics import mean

import msgspec

from benchmarks.corpora import read_rows, topics_of
from benchmarks.peers.stacks import STACKS

BATCH = 256
SECONDS = 1.5
COMMIT = """
for i = 1, #ARGV, 4 do
  if redis.call('XACK', KEYS[1], 'tagtide', ARGV[i]) == 1 then
    redis.call('XADD', KEYS[2], '*',
      'source', ARGV[i], 'id', ARGV[i + 1], 'label', ARGV[i + 2], 'score', ARGV[i + 3])
  end
end
"""
COMMIT_SEVERAL = COMMIT.replace("#ARGV, 4", "#ARGV, 5").replace("3])", "3], 'labels', ARGV[i + 4])")


def train(stack, model, corpus):
    stack.train(corpus, model)


def accuracy(stack, model, corpus):
    """Micro-F1 is accuracy where each document has one topic, and gets one."""
    tag, rows, hits, sizes = stack.load(model), list(read_rows(corpus)), Counter(), Counter()
    for first in range(0, len(rows), BATCH):
        batch = rows[first : first + BATCH]
        for found, row in zip(tag([stack.document(row) for row in batch]), batch, strict=True):
            hits.update(stack.topics(found).intersection(topics_of(row)))
            sizes.update([*stack.topics(found), *topics_of(row)])
    macro = mean(200 * hits[topic] / size for topic, size in sizes.items() if topic)
    print(json.dumps({"accuracy": 200 * hits.total() / sizes.total(), "macro": macro}))


def speed(stack, model, corpus):
    tag = stack.load(model)
    documents = [stack.document(row) for row in read_rows(corpus)]
    tag(documents[-BATCH:])
    rate, cpu = _timed(tag, documents, BATCH, SECONDS)
    print(json.dumps({"rate": rate, "cpu": cpu, "alone": _timed(tag, documents, 1, 0.3)[1]}))


def _timed(tag, documents, size, seconds):
    """Documents a second, and CPU seconds a document."""
    endless, done = cycle(documents), 0
    start, cpu = time.perf_counter(), time.process_time()
    while (elapsed := time.perf_counter() - start) < seconds:
        done += len(tag(list(islice(endless, size))))
    return done / elapsed, (time.process_time() - cpu) / done


def serve(stack, model, url):
    """The worker that a careful user would write: batches, and a scripted commit."""
    import redis

    tag, client = stack.load(model), redis.Redis.from_url(url, protocol=2)
    several = isinstance(tag(["预热"])[0], list)
    commit = client.register_script(COMMIT_SEVERAL if several else COMMIT)
    client.xgroup_create("tagtide", "tagtide", "0")
    while True:
        for _, entries in client.xreadgroup("tagtide", "peer", {"tagtide": ">"}, BATCH, 1000):
            texts = [
                (f.get(b"title", b"") + b" " + f.get(b"text", b"")).decode() for _, f in entries
            ]
            arguments = []
            for (source, fields), found in zip(entries, tag(texts), strict=True):
                arguments += (source, fields[b"id"], *(_fields(found) if several else found))
            commit(["tagtide", "{tagtide}:labels"], arguments)


def _fields(ranked):
    listed = msgspec.json.encode([{"label": label, "score": score} for label, score in ranked])
    return *(ranked[0] if ranked else ("", 0)), listed


if __name__ == "__main__":
    job, name, *rest = sys.argv[1:]
    {job.__name__: job for job in (train, accuracy, speed, serve)}[job](STACKS[name], *rest)
