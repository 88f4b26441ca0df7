"""From strings to a matrix of term counts: folding, hashing, and the vocabulary."""
