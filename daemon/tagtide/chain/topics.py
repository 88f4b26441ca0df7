"""How topics are written."""

from typing import NamedTuple

NONE = "(none)"  # the label of a document that fits no topic
PATH = " > "  # between a topic and its child


class TopicRow(NamedTuple):
    name: str
    keywords: tuple[str, ...] = ()
    description: str = ""

    @property
    def words(self) -> tuple[str, ...]:
        """The last part of its name, and its keywords."""
        return tuple(dict.fromkeys((self.name.rpartition(PATH)[2], *self.keywords)))


def lineage(topic: str) -> list[str]:
    """The topic's ancestors, from the top down, and then the topic."""
    parts = topic.split(PATH)
    return [PATH.join(parts[:depth]) for depth in range(1, len(parts) + 1)]


def without_ancestors(topics: tuple[str, ...]) -> tuple[str, ...]:
    """Each topic once, in order. A child implies its parent, and any topic rules `NONE` out."""
    implied = {ancestor for topic in topics for ancestor in lineage(topic)[:-1]} | {NONE}
    return tuple(topic for topic in dict.fromkeys(topics) if topic not in implied) or topics[:1]
