"""A tagged batch as the arguments of the commit script."""

from functools import cache

import msgspec
import numpy as np
from numpy.typing import NDArray

from tagtide.redis.keys import Keys
from tagtide.redis.scripts import script
from tagtide.transport.dead import ORIGINAL, dead_letter_values
from tagtide.transport.delivery import Tagged

_LABEL_FIELDS = {"source", "id", "label", "score", "model", "top", "reason", "corrected"}
_SCORE_STEPS = 10_000


def commit_command(keys: Keys, tagged: Tagged) -> list[bytes | str | int]:
    batch = tagged.batch
    ids = [document.id for document in batch.documents]
    steps = np.rint(np.nan_to_num(tagged.scores).clip(0, 1) * _SCORE_STEPS).astype(np.intp)
    scores = _score_texts()[steps].tolist()
    columns = (tagged.model, batch.sources, ids, tagged.labels, scores, _extras(tagged))
    command: list[bytes | str | int] = ["EVAL", script("commit"), 3]
    command += [keys.input, keys.labels, keys.dead, keys.group, msgspec.json.encode(columns)]
    for letter in batch.dead:
        values = dead_letter_values(letter)
        command += [len(values), *values]
    return command


@cache
def _score_texts() -> NDArray[np.object_]:
    return np.array([str(step / _SCORE_STEPS) for step in range(_SCORE_STEPS + 1)], dtype=object)


def _extras(tagged: Tagged) -> dict[str, list[str]]:
    extras = {
        tagged.batch.sources[position]: [part for pair in fields.items() for part in pair]
        for position, fields in tagged.extras.items()
    }
    for source, fields in tagged.batch.copied.items():
        values = extras.setdefault(source, [])
        for name, value in fields.items():
            values += [ORIGINAL + name if name in _LABEL_FIELDS else name, value]
    return extras
