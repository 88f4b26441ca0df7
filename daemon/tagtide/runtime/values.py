"""The kinds of value that a setting holds, and how users write them."""

import re
from pathlib import Path
from typing import Annotated, Any, get_args

import msgspec
from msgspec import Meta

from tagtide.errors import ConfigError

Duration = Annotated[float, Meta(ge=0)]  # seconds
Interval = Annotated[float, Meta(gt=0)]  # seconds
Count = Annotated[int, Meta(ge=1)]
Size = Annotated[int, Meta(gt=0)]  # bytes
Name = Annotated[str, Meta(min_length=1)]

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_BYTES = {"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 2**10, "mib": 2**20, "gib": 2**30}


def convert(value: Any, kind: Any, where: str) -> Any:
    if kind in (Duration, Interval, Duration | None):
        value = parse_duration(value)
        if value is None:
            raise ConfigError(f"{where} must be a duration with its unit, such as 500ms, 2s or 15m")
    elif kind in (Size, Size | None):
        value = _measure(value, _BYTES)
        if value is None:
            raise ConfigError(f"{where} must be a size, such as 512KiB or 64MB")
        value = int(value)
    elif kind == tuple[str, ...] and isinstance(value, str):
        value = [part.strip() for part in value.split(",") if part.strip()]
    elif isinstance(value, Path):
        value = str(value)
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        options = [part for each in get_args(kind) for part in get_args(each) or [each]]
        choices = [choice for choice in options if isinstance(choice, str)]
        cause = f"choose from {', '.join(choices)}" if choices else str(error)
        raise ConfigError(f"{where} is not valid: {cause[0].lower()}{cause[1:]}") from None


def parse_duration(value: object) -> float | None:
    return _measure(value, _SECONDS | ({"": 0} if value in (0, "0") else {}))


def _measure(value: object, units: dict[str, float]) -> float | None:
    found = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?([a-z]*)", str(value).strip().lower())
    return float(found[1]) * units[found[2]] if found and found[2] in units else None
