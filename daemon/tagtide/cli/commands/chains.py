"""`tagtide chains` and `tagtide compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tagtide.cli.corpus_options import CORPUS_HELP, print_summary, reads_corpus
from tagtide.cli.terminal import print_json, print_table, printable, progress_bars, say
from tagtide.errors import ChainError, ConfigError, TagtideError

if TYPE_CHECKING:
    from tagtide.chain.document import Document
    from tagtide.corpus import ReadOptions
    from tagtide.operations.comparison import Measurement

commands = typer.Typer()

Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="STAGE.OPTION=VALUE", help="Change one option of the chain."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, one object for each chain.")]


@commands.command()
def chains(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME_OR_TOML]", help="The chain to print.")
    ] = None,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """List the chains, or print one as TOML with every option, to copy and change."""
    import tomli_w

    from tagtide.chain.spec import chain_table, load_chain, parse_overrides

    if name is None:
        if overrides:
            raise ConfigError(
                "--set needs a chain to change, as in `tagtide chains wcnb --set ...`"
            )
        _list_chains(as_json)
        return
    table = chain_table(load_chain(name, parse_overrides(overrides or ())))
    if as_json:
        print_json(table)
    else:
        del table["name"]  # a copy goes by the name of its file
        print(printable(tomli_w.dumps(_without_unset(table)).replace("\t", "\\t")), end="")


@commands.command()
@reads_corpus
def compare(
    train: Annotated[Path, typer.Argument(metavar="TRAIN", help=CORPUS_HELP)],
    test: Annotated[Path, typer.Argument(metavar="TEST", help="Other labelled documents.")],
    names: Annotated[
        list[str] | None,
        typer.Option("--chain", metavar="NAME_OR_TOML", help="Repeat it.  [default: every chain]"),
    ] = None,
    overrides: Overrides = None,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**31 - 1, help="One seed gives one model.")
    ] = 0,
    as_json: AsJson = False,
    *,
    reading: "ReadOptions",
) -> None:
    """Train several chains, and show their quality, training time, speed and size."""
    from tagtide.chain.spec import load_chain, parse_overrides
    from tagtide.operations.comparison import measure, warm_up

    changes = parse_overrides(overrides or ())
    # A chain that was asked for is checked before any is trained.
    asked = {name: load_chain(name, changes) for name in names or ()}
    if changes and not asked:
        raise ConfigError("--set changes every chain compared; name them with --chain")
    training, held_out = _read(train, reading), _read(test, reading)
    results = {}
    failures: dict[str, list[str]] = {}
    for name in asked or _installed():
        try:
            chain = asked.get(name) or load_chain(name)
            warm_up(chain)
            say(f"Training {name}")
            with progress_bars():
                results[name] = measure(chain, training, held_out, seed=seed)
        except TagtideError as error:
            failures.setdefault(str(error), []).append(name)
    _print_results(results, as_json)
    if failures:
        raise ChainError(
            "\n".join(f"left out {', '.join(failed)}: {why}" for why, failed in failures.items())
        )


def _installed() -> list[str]:
    from tagtide.chain.registry import registry

    return sorted({entry.name for entry in registry().chains}, key=lambda n: (n != "default", n))


def _list_chains(as_json: bool) -> None:
    from tagtide.chain.spec import load_chain

    descriptions = {}
    for name in _installed():
        try:
            descriptions[name] = load_chain(name).description
        except TagtideError as error:
            descriptions[name] = f"Cannot be used: {error}"
    if as_json:
        for name, description in descriptions.items():
            print_json({"name": name, "description": description})
    else:
        print_table(("Chain", "Description"), descriptions.items())


def _without_unset(value: Any) -> Any:
    """TOML has no null."""
    if isinstance(value, dict):
        return {key: _without_unset(item) for key, item in value.items() if item is not None}
    return [_without_unset(item) for item in value] if isinstance(value, list) else value


def _read(path: Path, reading: "ReadOptions") -> list["Document"]:
    from tagtide.corpus import Summary, read_labelled

    summary = Summary()
    with progress_bars():
        documents = read_labelled([path], reading, summary)
    print_summary(summary)
    return documents


def _print_results(results: dict[str, "Measurement"], as_json: bool) -> None:
    from msgspec.structs import asdict

    if as_json:
        for name, result in results.items():
            print_json({"chain": name, **asdict(result)})
    elif results:
        header = ("Chain", "Accuracy", "Macro-F1", "Kappa", "Training", "Documents/s", "Size")
        print_table(header, ((name, *_cells(result)) for name, result in results.items()))
    notes = dict.fromkeys(note for result in results.values() for note in result.notes)
    for note in notes:
        concerned = [name for name, result in results.items() if note in result.notes]
        say(note if 1 < len(concerned) == len(results) else f"{', '.join(concerned)}: {note}")


def _cells(result: "Measurement") -> list[str]:
    return [
        f"{result.accuracy:.2%}",
        f"{result.macro_f1:.2%}",
        f"{result.kappa:.4f}",
        f"{result.training_seconds:.1f} s",
        f"{result.documents_per_second:,.0f}",
        f"{result.model_bytes / 1e6:.2f} MB",
    ]
