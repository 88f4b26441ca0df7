"""What a project keeps: topics, labels, the pool, and model versions."""
