"""K nearest neighbours by cosine similarity."""

from tagtide.plugin import (
    Array,
    Batch,
    Examples,
    Matrix,
    NeighbourVote,
    State,
    inverted_index,
    products,
    unit_rows,
)


class Knn(NeighbourVote):
    """The vote of the examples that are nearest by cosine."""

    def fit(self, examples: Examples) -> State:
        voters = self.voters(examples)
        return {"index": inverted_index(voters.matrix), "targets": Matrix(voters.targets)}

    def score(self, batch: Batch) -> Array:
        vectors = unit_rows(batch.matrix)
        return self.vote(len(batch), lambda rows: products(vectors, self.state["index"], rows))
