"""All that a user can do. The command line, HTTP and Python call these."""
