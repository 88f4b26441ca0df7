"""Where each chain departs from its paper, and the options that undo it."""

DEPARTURES = {
    "bp-knn": {
        "sublinear counts": {"weighter.sublinear": False},
        "stop words and `df`": {"selector": "none", "tokenizer.common_stop_words": False},
        "votes by rank": {"classifier.members.1.by_rank": False},
        "stopping early": {"classifier.members.0.patience": 0},
    },
    "graph-knn": {
        "sublinear counts": {"weighter.sublinear": False},
        "`df`": {"selector": "none"},
        "weighted votes": {"classifier.by_rank": False, "classifier.by_similarity": False},
    },
    "wcnb": {
        "letters kept": {"tokenizer.letters": False},
        "z raised for headlines": {"selector.limit": 2000},
        "weights in tagging": {"weighter.weigh_queries": False},
        "1 + I for I": {"weighter.within_offset": 0},
    },
    "sa-svm": {
        "sublinear counts": {"weighter.sublinear": False},
        "punctuation kept": {"tokenizer.punctuation": False},
        "cooling 0.5, 30 candidates": {"classifier.cooling": 0.95, "classifier.evaluations": 1000},
    },
}


def as_in_paper(chain, changes=(), but=None):
    """The chain and its options, with every departure undone `but` one, and then `changes`."""
    undone = [options for name, options in DEPARTURES[chain].items() if name != but]
    options = {key: value for each in undone for key, value in each.items()}
    # Last, since options apply in order, and a change may replace a whole stage.
    return chain, {key: value for key, value in options.items() if key not in changes} | dict(
        changes
    )


def departures(chain):
    """Variants by name: the paper's settings with each departure alone, and the chain with all."""
    alone = {f"Departure: {name}": as_in_paper(chain, but=name) for name in DEPARTURES[chain]}
    return {**alone, "The chain, with all departures": (chain,)}
