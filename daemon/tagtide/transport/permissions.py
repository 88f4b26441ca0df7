"""Finds a missing permission by name. From inside a script, the server does not say which."""

from contextlib import suppress

from redis.exceptions import NoPermissionError, ResponseError

from tagtide.redis.server import Server, denial

_NO_GROUP = "tagtide-permission-check"


def check_worker_permissions(server: Server) -> None:
    """Send each command that a worker needs, in a form that can change nothing."""
    keys = server.keys
    for command, key, arguments in (
        ("XREADGROUP", keys.input, f"GROUP {_NO_GROUP} nobody STREAMS KEY >"),
        ("XADD", keys.labels, "KEY NOMKSTREAM 0-0 name value"),
        ("XADD", keys.dead, "KEY NOMKSTREAM 0-0 name value"),
        ("XACK", keys.input, f"KEY {_NO_GROUP} 0-0"),
        ("XPENDING", keys.input, f"KEY {_NO_GROUP}"),
        ("XCLAIM", keys.input, f"KEY {_NO_GROUP} nobody 0 0-0"),
        ("XRANGE", keys.input, "KEY 0-0 0-0"),
        ("XREVRANGE", keys.labels, "KEY 0-0 0-0"),
        ("XINFO CONSUMERS", keys.input, f"KEY {_NO_GROUP}"),
        ("XGROUP CREATE", keys.input, f"KEY {_NO_GROUP} not-an-id"),
        ("XGROUP DELCONSUMER", keys.input, f"KEY {_NO_GROUP} nobody"),
    ):
        words = [key if word == "KEY" else word for word in arguments.split()]
        with suppress(ResponseError):  # the server checks permissions before anything else
            try:
                server.call(*command.split(), *words)
            except NoPermissionError as error:
                raise denial(server, command, key, error) from None
