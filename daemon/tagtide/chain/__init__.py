"""Stage contracts, the plugin registry, and the fitted model with its file."""
