"""Which nodes of a topic tree to publish: the deepest that are likely enough."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tagtide.chain.topics import PATH, lineage
from tagtide.compiled.arrays import Array
from tagtide.compiled.kernels import kernel

_LIKELIER_THAN_NOT = 0.5


class Tree(NamedTuple):
    """Its nodes are a model's topics, and then the ancestors that are not among them."""

    ancestors: tuple[str, ...]
    parents: Array  # of each node; one past the last node stands for the root
    upwards: Array  # the nodes, children before their parents
    has_children: Array

    @classmethod
    def of(cls, topics: Sequence[str]) -> "Tree":
        nodes = list(dict.fromkeys([*topics, *(up for each in topics for up in lineage(each))]))
        numbers, paths = {name: n for n, name in enumerate(nodes)}, list(map(lineage, nodes))
        parents = [numbers[path[-2]] if path[1:] else len(nodes) for path in paths]
        upwards = np.argsort([-name.count(PATH) for name in nodes], kind="stable")
        has_children = np.isin(np.arange(len(nodes)), parents)
        arrays = np.array(parents, np.uint32), upwards.astype(np.uint32), has_children
        return cls(tuple(nodes[len(topics) :]), *arrays)

    def deepest(
        self, probabilities: Array, firsts: Array, least: float, needed: Array
    ) -> tuple[Array, Array, Array]:
        """How many nodes each row gets, and then all those nodes and their scores, likeliest first.

        A node must score what `needed` has for it, but a row's node in `firsts` only `least`. A
        row with a negative first gets none. A parent scores the sum of all under it, 1 at most.
        """
        tree = self.parents, self.upwards
        return _deepest(probabilities, firsts, least, needed.astype(np.float32), *tree)


@kernel
def _deepest(
    probabilities: Array,
    firsts: Array,
    least: float,
    needed: Array,
    parents: Array,
    upwards: Array,
) -> tuple[Array, Array, Array]:
    sizes, room = np.zeros(len(firsts), np.int32), len(firsts) * len(parents)
    nodes, scores, end = np.empty(room, np.int32), np.empty(room, np.float32), 0
    totals, implied = np.empty(len(parents) + 1, np.float32), np.empty(len(parents) + 1, np.bool_)
    root = len(parents)
    for row in np.flatnonzero(firsts >= 0):
        first, start = firsts[row], end
        totals[:], implied[:] = 0, False
        for topic in range(probabilities.shape[1]):
            totals[topic] = probabilities[row, topic]
        for node in upwards:
            score, parent = min(totals[node], np.float32(1)), parents[node]
            if score >= (least if node == first else needed[node]) and not implied[node]:
                # A child takes its parent's place, which a long shot must not do to the first.
                implied[node] = parent != first or score >= _LIKELIER_THAN_NOT
                if implied[node]:
                    at, end = end, end + 1
                    while at > start and scores[at - 1] < score:
                        nodes[at], scores[at], at = nodes[at - 1], scores[at - 1], at - 1
                    nodes[at], scores[at] = node, score
            if parent != root:
                totals[parent] += score
                implied[parent] |= implied[node]
        sizes[row] = end - start
    return sizes, nodes[:end].copy(), scores[:end].copy()
