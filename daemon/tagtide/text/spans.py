"""Many strings as one array of code points, and the terms in it as spans."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from tagtide.compiled.arrays import Array, offsets_of
from tagtide.compiled.kernels import kernel
from tagtide.text.debris import may_hold_debris, without_debris
from tagtide.text.folding import (
    DROPPED,
    EXPANDED,
    LONGEST_EXPANSION,
    SPACE,
    folding_tables,
)

_u = np.uintp  # an unsigned index skips the test for counting from the end


class Text(NamedTuple):
    """String `i` is `codes[offsets[i]:offsets[i + 1]]`."""

    codes: Array  # uint32
    offsets: Array  # int64

    @classmethod
    def of(cls, strings: Sequence[str], normalize: bool = False) -> "Text":
        whole = "".join(strings)
        if normalize and may_hold_debris(whole):
            strings = [without_debris(s) if s and may_hold_debris(s) else s for s in strings]
            whole = "".join(strings)
        codes = np.frombuffer(whole.encode("utf-32-le", "surrogatepass"), np.uint32)
        offsets = offsets_of(map(len, strings))
        if normalize:
            return cls(_fold(codes, offsets, *folding_tables()), offsets)
        return cls(codes.copy(), offsets)

    def strings(self) -> list[str]:
        whole = decode(self.codes)
        return [whole[start:end] for start, end in pairwise(self.offsets.tolist())]


class Spans(NamedTuple):
    """Term `t` is `codes[starts[t]:ends[t]]`. String `i` has terms `offsets[i]:offsets[i + 1]`."""

    codes: Array  # uint32
    starts: Array  # uint32
    ends: Array  # uint32
    offsets: Array  # int64

    @classmethod
    def of(cls, terms_by_string: Sequence[Iterable[str]]) -> "Spans":
        if any(isinstance(found, str) for found in terms_by_string):
            raise TypeError("it gave one string, not a list of terms")
        term_lists = list(map(list, terms_by_string))
        terms = Text.of(list(chain.from_iterable(term_lists)))
        bounds = terms.offsets.astype(np.uint32)
        return cls(terms.codes, bounds[:-1], bounds[1:], offsets_of(map(len, term_lists)))

    def strings(self) -> list[list[str]]:
        whole = decode(self.codes)
        bounds = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        terms = [whole[start:end] for start, end in bounds]
        return [terms[first:last] for first, last in pairwise(self.offsets.tolist())]


def decode(codes: Array) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


def normalize(strings: Sequence[str]) -> list[str]:
    """Each string without debris, folded, and with single spaces between its parts."""
    return Text.of(strings, normalize=True).strings()


@kernel
def _fold(codes: Array, offsets: Array, folded: Array, expansions: Array) -> Array:
    """The folded codes. `offsets` is rewritten to match them."""
    out = np.empty(len(codes) * LONGEST_EXPANSION, np.uint32)
    size = start = _u(0)
    for string in range(1, len(offsets)):
        first, end, after_space = size, _u(offsets[string]), True
        for at in range(start, end):
            code = folded[codes[at]]
            if code >= EXPANDED:
                for part in expansions[code - EXPANDED]:
                    out[size] = part
                    size += _u(part != DROPPED)
                after_space = False
            elif code != DROPPED:
                # No branch on a space: in English the processor could not predict it.
                out[size] = code
                size += _u((code != SPACE) | (not after_space))
                after_space = code == SPACE
        size -= _u((size > first) & after_space)
        start, offsets[string] = end, size
    return out[:size]
