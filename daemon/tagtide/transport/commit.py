"""A tagged batch as the arguments of the commit script, or as the fields of revisions."""

from collections.abc import Iterable, Iterator
from functools import cache

import msgspec
import numpy as np
from numpy.typing import NDArray

from tagtide.redis.keys import Keys
from tagtide.redis.scripts import script
from tagtide.transport.dead import ORIGINAL, dead_letter_values
from tagtide.transport.delivery import Tagged
from tagtide.transport.fields import NAMES

_SCORE_STEPS = 10_000


def commit_command(keys: Keys, tagged: Tagged) -> list[bytes | str | int]:
    batch, others = tagged.batch, [*tagged.columns.items()]
    ids = [document.id for document in batch.documents]
    copied = {source: [*_renamed(tagged, each).items()] for source, each in batch.copied.items()}
    columns = tagged.model, batch.sources, ids, tagged.labels, _scores(tagged), others, copied
    command: list[bytes | str | int] = ["EVAL", script("commit"), 3]
    command += [keys.input, keys.labels, keys.dead, keys.group, msgspec.json.encode(columns)]
    for letter in batch.dead:
        values = dead_letter_values(letter)
        command += [len(values), *values]
    return command


def fields_at(tagged: Tagged, positions: Iterable[int]) -> Iterator[dict[str, str]]:
    """What a commit would publish for these documents."""
    batch, scores = tagged.batch, _scores(tagged)
    for at in positions:
        source, name = batch.sources[at], batch.documents[at].id
        fields = {"source": source, "id": name} if name else {"source": source}
        fields |= {"label": tagged.labels[at], "score": scores[at], "model": tagged.model}
        fields |= {name: column[at] for name, column in tagged.columns.items() if column[at]}
        yield fields | _renamed(tagged, batch.copied[source]) if source in batch.copied else fields


def _scores(tagged: Tagged) -> list[str]:
    steps = np.rint(np.fmin(np.fmax(tagged.scores, 0), 1) * _SCORE_STEPS).astype(np.intp)
    texts: list[str] = _score_texts()[steps].tolist()
    return texts


@cache
def _score_texts() -> NDArray[np.object_]:
    return np.array([str(step / _SCORE_STEPS) for step in range(_SCORE_STEPS + 1)], dtype=object)


def _renamed(tagged: Tagged, copied: dict[str, str]) -> dict[str, str]:
    return {
        ORIGINAL + name if name in NAMES or name in tagged.columns else name: value
        for name, value in copied.items()
    }
