"""Keeping the topics. Each change is one transaction, and can be undone."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeVar

from tagtide.chain.topics import NONE, PATH, lineage
from tagtide.corpus import TopicRow
from tagtide.errors import ConfigError
from tagtide.operations.project import Project
from tagtide.store.labels import count_labels
from tagtide.store.ledger import Change, Ledger, edit
from tagtide.store.topics import NO_TOPIC, Topics, parts_of

T = TypeVar("T")


def sizes_with_children(project: Project, topics: Topics) -> dict[int, int]:
    """The topics that exist, in the order of the tree, each with the labels under it."""
    counts: Counter[str] = Counter()
    for paths, size in count_labels(project.store, topics).items():
        counts.update(dict.fromkeys({above for path in paths for above in lineage(path)}, size))
    declared = (topics.path(number) for number in topics if topics.records[number].declared)
    shown = {*counts, *(above for path in declared for above in lineage(path))}
    numbers = sorted(topics, key=lambda number: topics.path(number).split(PATH))
    return {n: counts[topics.path(n)] for n in [*numbers, NO_TOPIC] if topics.path(n) in shown}


def declare(project: Project, rows: Sequence[TopicRow], what: str) -> int:
    """Add topics, or give those that exist these keywords and descriptions. Returns the new."""

    def work(topics: Topics) -> int:
        before = sizes_with_children(project, topics)
        for row in rows:
            given = {"keywords": row.keywords, "description": row.description}
            if number := topics.ensure(row.name, by_former=False):
                topics.describe(number, declared=True, **{k: v for k, v in given.items() if v})
            elif len(rows) == 1:  # in a list it is passed over, so that a listing can be imported
                raise ConfigError(f"{NONE} stands for no topic, and cannot be one")
        return len(sizes_with_children(project, topics)) - len(before)

    return _change(project, what, work)


def describe(project: Project, row: TopicRow) -> None:
    """Set a topic's keywords and description, even to none."""

    def work(topics: Topics) -> None:
        number = _existing(project, topics, row.name)
        topics.describe(number, declared=True, keywords=row.keywords, description=row.description)

    _change(project, f"describe {row.name}", work)


def rename(project: Project, old: str, new: str) -> str:
    """Returns its path. With another parent in `new`, it moves, and its children with it."""

    def work(topics: Topics) -> str:
        number, taken = _existing(project, topics, old), topics.find(new, by_former=False)
        if taken == NO_TOPIC or (taken != number and taken in sizes_with_children(project, topics)):
            raise ConfigError(f"there is a topic {topics.path(taken or 0)} already; merge the two")
        for above in lineage(PATH.join(parts_of(new)))[:-1]:
            if topics.find(above, by_former=False) == number:
                raise ConfigError(f"{old} cannot be moved under itself")
        topics.rename(number, new)
        return topics.path(number)

    return _change(project, f"rename {old} to {new}", work)


def merge(project: Project, source: str, into: str) -> str:
    """`into` gets the labels, children and keywords of `source`. It may be `(none)`."""

    def work(topics: Topics) -> str:
        number = _existing(project, topics, source)
        heir = NO_TOPIC if topics.find(into) == NO_TOPIC else _existing(project, topics, into)
        if heir in topics.branch(number):
            raise ConfigError(f"{source} cannot be merged into itself, or a topic under it")
        topics.merge(number, heir)
        return topics.path(heir)

    return _change(project, f"merge {source} into {into}", work)


def remove(project: Project, name: str) -> None:
    """With its children. Their labels stop at its parent, and go if it has none."""
    _change(
        project, f"remove {name}", lambda topics: topics.remove(_existing(project, topics, name))
    )


def labels_under(project: Project, name: str) -> int:
    project.catch_up()
    topics = Ledger(project.store).topics
    return sizes_with_children(project, topics)[_existing(project, topics, name)]


def _existing(project: Project, topics: Topics, name: str) -> int:
    """By its name of today: an old one could remove the topic that it was merged into."""
    number = topics.find(name, by_former=False)
    if not number or number not in sizes_with_children(project, topics):
        now = topics.find(name)
        became = f", as it became {topics.path(now)}" if now and now != number else ""
        raise ConfigError(f"the project has no topic {name}{became}", "topics")
    return number


def _change(project: Project, what: str, work: Callable[[Topics], T]) -> T:
    with project.storing():
        return edit(project.store, lambda ledger: work(ledger.topics), Change(what=what))
