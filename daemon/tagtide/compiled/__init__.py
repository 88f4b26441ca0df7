"""Arrays, and numba's plumbing."""
