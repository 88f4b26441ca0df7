"""Learning while running: the live model, corrections, the pool, and rounds of retraining."""
