"""Options that name files. A chain that travels to other machines carries their contents."""

import base64
import hashlib
from pathlib import Path
from typing import Annotated

import msgspec

from tagtide.compiled.kernels import writable_cache
from tagtide.files import replacing

_MOST_CARRIED = 16 << 20  # bytes


class Override(str):
    """A value given beside a chain, not in it: as a path, it starts at the current folder."""


class _Carried(msgspec.Struct, omit_defaults=True):
    file: Annotated[str, msgspec.Meta(pattern=r"\A(?!\.\.?\Z)[^/\x00]+\Z")]
    sha256: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]
    base64: str | None = None  # a model needs only what its stages learned from the file


def path_of(value: object, folder: Path | None) -> Path:
    """The file that a table names, or a local copy of the one that it carries."""
    if not isinstance(value, str):
        return _unpacked(msgspec.convert(value, _Carried))
    folder = Path.cwd() if isinstance(value, Override) else folder
    return folder / Path(value).expanduser() if folder else Path(value)


def describe_path(path: Path, with_contents: bool) -> object:
    """A folder, or a very large file, stays a path. A copy is described alike on every machine."""
    if with_contents and path.is_file() and path.stat().st_size <= _MOST_CARRIED:
        data = path.read_bytes()
        carried = _Carried(path.name, _digest(data), base64.b64encode(data).decode())
    elif path.parent.parent == _copies():
        carried = _Carried(path.name, path.parent.name)
    else:
        return str(path)
    return msgspec.to_builtins(carried)


def _unpacked(carried: _Carried) -> Path:
    path = _copies() / carried.sha256 / carried.file
    if carried.base64 is not None and not path.exists():
        data = base64.b64decode(carried.base64)
        if _digest(data) != carried.sha256:
            raise ValueError(f"the contents of {carried.file} are damaged")
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(data)
    return path


def _copies() -> Path:
    return writable_cache() / "files"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
