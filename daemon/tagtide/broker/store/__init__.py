"""What the daemon learns from and what it has learned: labels, the pool, and model versions."""
