"""Where tagtide keeps things, and how it writes them."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Compiled code and tables. Safe to delete."""
    return Path(os.environ.get("TAGTIDE_CACHE_DIR") or platformdirs.user_cache_dir("tagtide"))


def state_folder() -> Path:
    """The private server's socket and data."""
    return Path(os.environ.get("TAGTIDE_STATE_DIR") or platformdirs.user_state_dir("tagtide"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write, which then becomes `path` whole or not at all."""
    if path.exists() and not path.is_file():
        yield path  # renaming over a device or a pipe would destroy it
        return
    path = path.resolve()
    draft = path.with_name(f".{os.urandom(6).hex()}.draft{path.suffix}")
    try:
        draft.touch()
        if path.exists():
            draft.chmod(path.stat().st_mode)
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a lock between processes. It dies with its holder."""
    with path.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
