"""The labels of a whole corpus: refused where they are unlikely to be what their owner means."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from statistics import median

from tagtide.chain.document import Document
from tagtide.chain.topics import PATH, without_ancestors
from tagtide.corpus.fields import listed
from tagtide.corpus.labels import label_key, spellings
from tagtide.corpus.summary import Summary
from tagtide.errors import CorpusError

# These mostly part a list. The others are as common within a name, such as Sci/Tech.
LIST_MARKS, NAME_MARKS = ",，;；|#、", "/+& "
_TIGHT_LIST = re.compile(r"\S[,，;；|]\S")
SPLITS = {"train", "training", "test", "testing", "dev", "val", "valid", "validation", "answer"}
SPLITS |= {"训练集", "测试集", "验证集"}
_MANY_TOPICS, _FEW_TOPICS = 500, 10
_LONG_NAME_BYTES = 24


def settle_labels(
    documents: list[Document], unparted: Mapping[str, str], summary: Summary
) -> list[Document]:
    """Give each topic one spelling. `unparted` has the file of each label that was taken whole."""
    several = [document for document in documents if document.labels]
    given = [d.label for d in documents] + [topic for d in several for topic in d.labels[1:]]
    spelling = spellings(given)
    _check(
        documents,
        [topic for topic in dict.fromkeys(spelling.values()) if topic],
        len(given),
        unparted,
    )
    changed = [f"{old!r} as {new!r}" for old, new in spelling.items() if new not in (old, "")]
    if changed:
        summary.note(f"Read the labels {', '.join(changed[:8])}{', …' * (len(changed) > 8)}")
    elif not several:
        return documents
    return [
        d.with_topics(without_ancestors(tuple(filter(None, map(spelling.get, d.topics)))))
        if d.labels or spelling[d.label] != d.label
        else d
        for d in documents
    ]


def _check(
    documents: Sequence[Document], topics: list[str], given: int, unparted: Mapping[str, str]
) -> None:
    if all(d.label.lower() in SPLITS and str(d.id).count("/") > 1 for d in documents):
        raise CorpusError(
            f"the sub-folders ({listed(sorted(topics))}) are parts of a corpus, not labels; "
            "name one of them as the corpus"
        )
    if set(topics) <= {"0", "1", "true", "false"} and all(d.labels for d in documents):
        raise CorpusError(
            f"the labels are one-hot lists, such as [{listed(documents[0].labels)}], which name "
            "no topic; give each document a list of its topics' names"
        )
    if _are_not_topics(topics, given):
        raise CorpusError(
            f"nearly every document has a label of its own ({listed(topics, 3)}); name the "
            "column of topics with --label-field, or what parts the columns with --delimiter"
        )
    for mark in LIST_MARKS + NAME_MARKS:
        if label := _seeming_list(mark, unparted, topics):
            raise CorpusError(
                f"the label {listed([label])!r} in {unparted[label]} may be several topics; "
                f"pass --label-separator '{mark}' if it is, --path-separator '{mark}' if it is a "
                "topic and its child, or --label-separator '' if it is one name"
            )


def _are_not_topics(names: Collection[str], documents: int) -> bool:
    """A few topics may well have one example each, but then they do not look like ids or texts."""
    if len(names) < max(_FEW_TOPICS, documents / 2):
        return False
    leaves = [name.rpartition(PATH)[2] for name in names]
    odd = median(len(n.encode()) > _LONG_NAME_BYTES or any(map(str.isdigit, n)) for n in leaves)
    return len(names) > _MANY_TOPICS or (bool(odd) and len(names) >= 0.9 * documents)


def _seeming_list(mark: str, labels: Collection[str], topics: Collection[str]) -> str | None:
    """A label whose parts, on either side of `mark`, are topics elsewhere too."""
    split = {
        label: set(map(label_key, label.split(mark))) - {""} for label in labels if mark in label
    }
    lists = {label: parts for label, parts in split.items() if len(parts) > 1}
    alone = set(map(label_key, topics)) if lists else set()
    shared = Counter(part for parts in set(map(frozenset, lists.values())) for part in parts)
    for label, parts in sorted(lists.items()):
        known = any(part in alone or shared[part] > 1 for part in parts)
        tight = any(mark in found for found in _TIGHT_LIST.findall(label))
        if parts <= alone or (mark in LIST_MARKS and (known or tight)):
            return label
    return None
