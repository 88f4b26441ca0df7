"""Which labels a round learns from."""

from collections import Counter
from collections.abc import Collection, Sequence

from tagtide.chain.document import Document
from tagtide.chain.topics import NONE
from tagtide.errors import CorpusError
from tagtide.learning.syllabus import TAUGHT

FEWEST_EXAMPLES = 3  # of a topic that nobody declared: with fewer, it may be a typo


def admitted(
    labelled: Sequence[Document], declared: Collection[str], has_pool: bool
) -> tuple[Sequence[Document], list[str]]:
    """The labels to learn, and the topics that are withheld. Raises if they are too few."""
    sizes = Counter(topic for document in labelled for topic in document.topics)
    sure = {*declared, NONE}
    withheld = {name for name, size in sizes.items() if size < FEWEST_EXAMPLES} - sure
    defined = any(document.given == TAUGHT for document in labelled)
    if not defined and not _is_enough(
        {name: sizes[name] for name in sizes.keys() - withheld}, has_pool
    ):
        withheld = set()  # a first model has nothing better to go by
        if not _is_enough(sizes, has_pool):
            found = f"only the label {next(iter(sizes))!r}" if sizes else "no labelled document"
            raise CorpusError(
                f"the corpus has {found}; training needs examples of at least two labels, "
                f"or {FEWEST_EXAMPLES} of one topic and unlabeled news"
            )
    if withheld:
        rest = (each.with_topics(t for t in each.topics if t not in withheld) for each in labelled)
        labelled = [document for document in rest if document.label]
    return labelled, sorted(withheld)


def _is_enough(sizes: dict[str, int], has_pool: bool) -> bool:
    return len(sizes) > 1 or (
        has_pool and sum(sizes.values()) - sizes.get(NONE, 0) >= FEWEST_EXAMPLES
    )
