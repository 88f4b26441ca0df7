"""A project's topics. Labels and models refer to them by ID, so a change touches one record."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec.structs import replace

from tagtide.chain.topics import NONE, PATH, TopicRow, lineage, without_ancestors
from tagtide.corpus.labels import label_key, spellings
from tagtide.errors import DocumentError
from tagtide.redis.server import Server
from tagtide.store.records import STANDING, TOPICS, decode
from tagtide.store.transaction import Transaction

TOP = NO_TOPIC = 0  # as a parent, and as a label
GONE = -1
_LONGEST_NAME = 200
_MOST_TOPICS = 50_000


class Topic(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    name: str  # the last part of its path
    parent: int = TOP
    keywords: tuple[str, ...] = ()
    description: str = ""
    declared: bool = False  # or else it exists for as long as a label names it
    former: tuple[str, ...] = ()  # paths that still lead here, as `label_key` gives them
    successor: int | None = None  # what its labels became, once it was merged or removed


def parts_of(path: str) -> list[str]:
    """A topic as someone typed it, checked and tidied. Raises DocumentError."""
    _check_lengths([path])
    if not (tidy := spellings([path.encode(errors="ignore").decode()]).popitem()[1]):
        raise DocumentError("the label is empty; give the document's topic")
    return [part.strip() for part in tidy.split(PATH) if part.strip()]


def _check_lengths(paths: Iterable[str]) -> None:
    if max(map(len, paths), default=0) > _LONGEST_NAME:
        raise DocumentError(f"a topic's path would be over the limit of {_LONGEST_NAME} characters")


@dataclass
class Topics:
    records: dict[int, Topic] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._children: dict[tuple[int, str], int] = {}
        self._former: dict[str, int] = {}
        self._paths: dict[int, str] = {NO_TOPIC: NONE, GONE: ""}
        namesakes = []
        for number, topic in self.records.items():
            self._former |= dict.fromkeys(topic.former, number)
            if topic.successor is None:
                place = self.current(topic.parent), label_key(topic.name)
                if (first := self._children.setdefault(place, number)) != number:
                    namesakes.append((number, first))
        # Under one parent they are one topic. Merging them can make more among their children.
        for number, first in namesakes:
            self._hand_over(number, first)
        if namesakes:
            self.__post_init__()

    def __iter__(self) -> Iterator[int]:
        """The IDs of those that have not been merged or removed."""
        return iter(self._children.values())

    def rows(self) -> dict[str, TopicRow]:
        """By ID."""
        records = ((number, self.records[number]) for number in self)
        return {str(n): TopicRow(self.path(n), it.keywords, it.description) for n, it in records}

    def declared_leaves(self) -> set[str]:
        """The paths of the declared topics that have none under them."""
        paths = {self.path(number) for number in self if self.records[number].declared}
        return paths - {above for path in paths for above in lineage(path)[:-1]}

    def current(self, number: int) -> int:
        """What the ID stands for now: a topic, `NO_TOPIC` or `GONE`."""
        while (topic := self.records.get(number)) and topic.successor is not None:
            number = topic.successor
        return number if topic or number == NO_TOPIC else GONE

    def path(self, number: int) -> str:
        """Empty for one that is gone."""
        if (number := self.current(number)) not in self._paths:
            topic = self.records[number]
            above = self.path(topic.parent) + PATH if self.current(topic.parent) > TOP else ""
            self._paths[number] = above + topic.name
        return self._paths[number]

    def paths(self, numbers: Iterable[int]) -> tuple[str, ...]:
        """A label as it reads today. Empty if all its topics are gone."""
        return without_ancestors(tuple(filter(None, map(self.path, numbers))))

    def find(self, path: str, create: bool = False, by_former: bool = True) -> int | None:
        parts, number = parts_of(path), TOP
        if parts == [NONE]:
            return NO_TOPIC
        for depth, part in enumerate(parts, 1):
            found = self._children.get((number, label_key(part)))
            if found is None and by_former:
                found = self._formerly(label_key(PATH.join(parts[:depth])))
            if found is None and not create:
                # An old path can outlive the topics that it led through.
                return self._formerly(label_key(PATH.join(parts))) if by_former else None
            number = self._create(part, number) if found is None else found
        return number

    def ensure(self, path: str, by_former: bool = True) -> int:
        """The topic's ID. It is created if need be, and so are its ancestors."""
        found = self.find(path, by_former=by_former)
        return self.find(path, True, by_former) or NO_TOPIC if found is None else found

    def describe(self, number: int, **changes: Any) -> None:
        """Change what has no bearing on the topic's path."""
        self.records[number] = replace(self.records[number], **changes)

    def rename(self, number: int, path: str) -> None:
        """Also under another parent. Its children go with it."""
        *above, name = parts_of(path)
        parent = self.ensure(PATH.join(above), by_former=False) if above else TOP
        self._keep_path(number)
        self.restore({number: replace(self.records[number], name=name, parent=parent)})
        _check_lengths(map(self.path, self))

    def merge(self, number: int, into: int) -> None:
        """`into` gets its labels, children and keywords."""
        if into in self.records:
            self._hand_over(number, into)
            self.__post_init__()
            _check_lengths(map(self.path, self))
        else:
            branch = self.branch(number)
            self.restore({each: replace(self.records[each], successor=into) for each in branch})

    def remove(self, number: int) -> None:
        """With its children. Their labels stop at its parent, if it has one."""
        heir, branch = self.current(self.records[number].parent) or GONE, self.branch(number)
        self.restore(
            {each: replace(self.records[each], successor=heir, former=()) for each in branch}
        )

    def branch(self, number: int) -> list[int]:
        """The topic and all that lie under it."""
        below = self.path(number) + PATH
        return [each for each in self if each == number or self.path(each).startswith(below)]

    def unmade(self, number: int) -> Topic:
        """A new topic's record once that is undone. If it took up an old name, that leads on."""
        topic, heir = self.records[number], self._formerly(label_key(self.path(number)))
        return Topic(topic.name, topic.parent, successor=None if heir == number else heir)

    def restore(self, records: dict[int, Topic]) -> None:
        self.records |= records
        self.__post_init__()

    def _hand_over(self, number: int, into: int) -> None:
        topic, heir = self.records[number], self.records[into]
        self._keep_path(number)
        keywords = tuple(dict.fromkeys(heir.keywords + topic.keywords))
        self.describe(into, keywords=keywords, declared=heir.declared or topic.declared)
        self.records[number] = replace(self.records[number], successor=into)

    def _formerly(self, key: str) -> int | None:
        number = self.current(self._former.get(key, GONE))
        return None if number == GONE else number

    def _keep_path(self, number: int) -> None:
        key = label_key(self.path(number))
        if (holder := self._former.get(key)) is not None:
            self.describe(holder, former=tuple(k for k in self.records[holder].former if k != key))
        self.describe(number, former=(*self.records[number].former, key))
        self._former[key] = number

    def _create(self, name: str, parent: int) -> int:
        if (number := len(self.records) + 1) > _MOST_TOPICS:
            raise DocumentError(f"a project is limited to {_MOST_TOPICS:,} topics, ever")
        _check_lengths([self.path(parent) + PATH + name if parent else name])
        self.records[number] = Topic(name, parent)
        self._children[parent, label_key(name)] = number
        return number


def read_topics(store: Server) -> Topics:
    data = store.call("GET", store.keys.named(TOPICS))
    return Topics(decode(data, dict[int, Topic]) if data else {})


def write_topics(transaction: Transaction, topics: Topics) -> None:
    """With two digests: of everything, and of what a model depends on, which names are not."""
    data = msgspec.json.encode(topics.records)
    unnamed = [replace(topic, name="", former=()) for topic in topics.records.values()]
    whole, meaning = (hashlib.sha256(d).hexdigest()[:16] for d in (data, repr(unnamed).encode()))
    transaction.do("SET", TOPICS, data).do("HSET", STANDING, "topics", whole, "meaning", meaning)
