"""The built-in chains: each TOML file here, under its own name."""

from pathlib import Path

from tagtide.plugin import hookimpl


@hookimpl
def register_chains() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
