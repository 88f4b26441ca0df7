"""Training, evaluation, calibration, and choosing between models."""
