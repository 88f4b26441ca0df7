"""The model file: a safetensors archive of numbered arrays, a JSON manifest and a checksum."""

import hashlib
import json
import re
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from tagtide.chain.state import State, flatten, unflatten
from tagtide.compiled.arrays import Array
from tagtide.errors import ModelFileError

FORMAT = 2
_VERSION_DIGITS = 12
_OPENING = re.compile(rb'.{8}\{"\d+":', re.DOTALL)  # a length, then a numbered array


def pack(contents: State) -> tuple[bytes, str]:
    """The file's bytes, and a version that names its contents."""
    arrays: dict[str, Array] = {}
    manifest = json.dumps({"format": FORMAT, "contents": flatten(contents, arrays)})
    arrays["manifest"] = np.frombuffer(manifest.encode(), np.uint8)
    checksum = _checksum(arrays)
    arrays["checksum"] = np.frombuffer(checksum, np.uint8)
    return safetensors.numpy.save(arrays), contents["origin"] or checksum.hex()[:_VERSION_DIGITS]


def unpack(data: bytes) -> tuple[State, str]:
    try:
        arrays = safetensors.numpy.load(data)
        checksum, manifest = arrays.pop("checksum").tobytes(), arrays["manifest"].tobytes()
    except (safetensors.SafetensorError, KeyError):
        if _OPENING.match(data):
            raise ModelFileError("it is truncated or damaged; copy or train it again") from None
        raise ModelFileError("it is not a tagtide model", "train") from None
    if checksum != _checksum(arrays):
        raise ModelFileError("it was altered or damaged (wrong checksum); copy or train it again")
    header = json.loads(manifest)
    if header["format"] > FORMAT:
        raise ModelFileError(
            f"it has format {header['format']}, and this release reads up to {FORMAT}; "
            "upgrade tagtide"
        )
    contents, version = unflatten(header["contents"], arrays), checksum.hex()[:_VERSION_DIGITS]
    if header["format"] == 1:
        contents = _from_format_1(contents, version)
    return contents, contents["origin"] or version


def _from_format_1(contents: State, version: str) -> State:
    calibration = [contents["calibration"][name] for name in ("sharpness", "damping")]
    decision = {"kind": "one topic", "calibration": calibration}
    return contents | {"decision": decision, "names": None, "origin": version, "packages": {}}


def is_model_file(path: Path) -> bool:
    """Whether the file starts as a model does. It may still be damaged."""
    with path.open("rb") as file:
        return bool(_OPENING.match(file.read(32)))


def _checksum(arrays: dict[str, Array]) -> bytes:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {array.shape}".encode())
        digest.update(array.data)
    return digest.digest()
