"""Lets the supervisor have threads, and still fork workers safely."""

import os
import threading

# A child inherits every lock, but not the thread that would release it. So a thread holds this
# one while it imports, logs or talks to the server, and a fork waits its turn.
no_fork = threading.Lock()

os.register_at_fork(
    before=no_fork.acquire, after_in_parent=no_fork.release, after_in_child=no_fork.release
)
