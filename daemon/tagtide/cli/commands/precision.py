"""`tagtide precision`."""

from typing import TYPE_CHECKING, Annotated

import typer

from tagtide.cli.options import JsonOption, storing_on_project
from tagtide.cli.terminal import percent, print_json, print_table, say
from tagtide.errors import ConfigError

if TYPE_CHECKING:
    from tagtide.operations.project import Project

commands = typer.Typer()


@commands.command()
@storing_on_project
def precision(
    wanted: Annotated[
        str, typer.Argument(metavar="[P|off]", help="Such as 0.9.", show_default=False)
    ] = "",
    as_json: JsonOption = False,
    *,
    project: "Project",
) -> None:
    """See how much each precision would publish, or choose one."""
    from tagtide.operations.precision import choices, choose

    try:
        share = None if wanted in ("", "off") else float(wanted)
    except ValueError:
        raise ConfigError("give a precision between 0 and 1, such as 0.9, or off") from None
    found = choose(project, share) if wanted else choices(project)
    if as_json:
        print_json(found)
        return
    rows = [
        (f"{it.wanted:g}", percent(it.coverage, 0), it.audits_needed or "") for it in found.curve
    ]
    print_table(["precision", "published", "more audits needed"], rows)
    print(f"The project's precision is {found.chosen or 'off'}.")
    if found.overruled_by:
        say(f"The daemon's own setting, {found.overruled_by:g}, overrules it.")
