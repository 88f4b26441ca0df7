"""Read, tag, commit."""
