"""What a daemon says about itself: status, health and metrics."""
