"""Reading people's labels."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from msgspec.structs import replace

from tagtide.chain.document import Document
from tagtide.chain.topics import NONE
from tagtide.redis.server import Server
from tagtide.store.records import COUNTS, LABELS, TEXTS, Label, decode, values_of, whole_hash
from tagtide.store.standing import read_standing
from tagtide.store.topics import Topics, read_topics
from tagtide.transport.entries import ordinal, text_pairs


@dataclass(frozen=True)
class HumanLabels:
    """By fingerprint, oldest first. One whose topics were all removed is not among them."""

    topics: Topics
    labels: dict[int, Label]
    documents: dict[int, Document]  # each with its label, as it reads today
    missing: list[int]  # their texts were deleted from the server


def read_labels(store: Server, wanted: Callable[[int, Label], bool] | None = None) -> HumanLabels:
    read_standing(store)
    found, topics = every_label(store), read_topics(store)
    paths = {numbers: topics.paths(numbers) for numbers in {each.topics for each in found.values()}}
    keys = [
        k for k, each in found.items() if paths[each.topics] and (not wanted or wanted(k, each))
    ]
    keys.sort(key=lambda key: ordinal(found[key].position))
    return with_documents(store, topics, {key: found[key] for key in keys})


def with_documents(store: Server, topics: Topics, labels: dict[int, Label]) -> HumanLabels:
    paths, held = cache(topics.paths), HumanLabels(topics, {}, {}, [])
    for (key, label), text in zip(labels.items(), values_of(store, TEXTS, [*labels]), strict=True):
        if text is None:
            held.missing.append(key)
            continue
        held.labels[key], document = label, decode(text, Document).with_topics(paths(label.topics))
        how = {"given": label.given, "given_at": label.at, "source": label.source}
        held.documents[key] = replace(document, **how)
    return held


def labels_of(store: Server, keys: Sequence[int]) -> dict[int, Label]:
    """Of those that have one."""
    records = zip(keys, values_of(store, LABELS, keys), strict=True)
    return {key: decode(data, Label) for key, data in records if data}


def every_label(store: Server) -> dict[int, Label]:
    return {int(key): decode(data, Label) for key, data in whole_hash(store, LABELS).items()}


def count_labels(store: Server, topics: Topics) -> Counter[tuple[str, ...]]:
    """How many documents have each set of topics."""
    counts: Counter[tuple[str, ...]] = Counter()
    for numbers, size in text_pairs(store.call("HGETALL", store.keys.named(COUNTS))).items():
        if paths := topics.paths(map(int, numbers.split(","))):
            counts[paths] += int(size)
    return +counts


def topic_sizes(store: Server) -> dict[str, int]:
    """How many labels name each topic, `(none)` among them."""
    read_standing(store)
    sizes: Counter[str] = Counter()
    for paths, size in count_labels(store, read_topics(store)).items():
        sizes.update(dict.fromkeys(paths, size))
    return dict(sorted(sizes.items(), key=lambda item: (item[0] == NONE, item[0])))


def have_labels(store: Server, keys: Sequence[int]) -> list[bool]:
    return [record is not None for record in values_of(store, LABELS, keys)]
