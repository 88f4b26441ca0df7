"""Making a model: training, calibration, and choosing between candidates."""
