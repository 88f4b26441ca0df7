"""The streams: reading entries, committing tags, and dead letters."""
