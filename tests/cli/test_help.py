import re

import typer

from tagtide.cli.app import build_app


def test_the_help_lists_every_command_once_and_cuts_no_sentence_short(cli):
    shown = cli("--help").stdout.partition("Start:")[2].partition("Plugins can add")[0]
    commands = typer.main.get_command(build_app()).commands
    assert sorted(re.findall(r"^  (\w+)", shown, re.MULTILINE)) == sorted(commands)
    assert "..." not in shown
