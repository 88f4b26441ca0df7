"""A module for each form of corpus. Each turns its input into batches of documents."""
