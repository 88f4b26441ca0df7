"""What a daemon's parts share: settings, the log, hooks and vitals."""
