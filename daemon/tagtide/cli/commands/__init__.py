"""A module per group of commands. Each imports what is slow only once a command runs."""
