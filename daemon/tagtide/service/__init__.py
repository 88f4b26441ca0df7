"""The daemon: worker loop, supervisor, retraining schedule, metrics."""
