"""Reading people's labels."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from tagtide.chain.document import Document
from tagtide.chain.topics import NONE
from tagtide.redis.server import Server
from tagtide.store.records import (
    COUNTS,
    LABELS,
    TEXTS,
    Label,
    decode,
    ordinal,
    text_pairs,
    values_of,
    whole_hash,
)
from tagtide.store.standing import read_standing
from tagtide.store.topics import Topics, read_topics


@dataclass(frozen=True)
class HumanLabels:
    """By fingerprint, oldest first. One whose topics were all removed is not among them."""

    topics: Topics
    labels: dict[int, Label]
    documents: dict[int, Document]  # each with its label, as it reads today
    missing: list[int]  # their texts were deleted from the server


def read_labels(store: Server, wanted: Callable[[int, Label], bool] | None = None) -> HumanLabels:
    read_standing(store)
    found = {int(key): decode(data, Label) for key, data in whole_hash(store, LABELS).items()}
    topics = read_topics(store)
    paths = {numbers: topics.paths(numbers) for numbers in {each.topics for each in found.values()}}
    keys = [
        k for k, each in found.items() if paths[each.topics] and (not wanted or wanted(k, each))
    ]
    keys.sort(key=lambda key: ordinal(found[key].position))
    labels = HumanLabels(topics, {}, {}, [])
    for key, text in zip(keys, values_of(store, TEXTS, keys), strict=True):
        if text is None:
            labels.missing.append(key)
            continue
        label = labels.labels[key] = found[key]
        document = decode(text, Document).with_topics(paths[label.topics])
        how = {"given": label.given, "given_at": label.at, "source": label.source}
        labels.documents[key] = replace(document, **how)
    return labels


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


def labelled_keys(store: Server) -> set[int]:
    topics = read_topics(store)
    stored = whole_hash(store, LABELS).items()
    return {int(key) for key, data in stored if any(map(topics.path, decode(data, Label).topics))}
