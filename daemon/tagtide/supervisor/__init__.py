"""The daemon's processes, its signals, and systemd."""
