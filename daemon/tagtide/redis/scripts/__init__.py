"""The Lua beside this file.

Each is sent whole with EVAL: they are short, and a restarted or promoted server needs no reload.
"""

from functools import cache
from pathlib import Path


@cache
def script(name: str) -> bytes:
    return (Path(__file__).parent / f"{name}.lua").read_bytes()
