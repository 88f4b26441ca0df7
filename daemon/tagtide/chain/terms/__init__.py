"""From strings to a matrix of term counts: normalising, hashing, and the vocabulary."""
