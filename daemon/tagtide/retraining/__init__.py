"""When a round runs, and its way from the store to a published model."""
