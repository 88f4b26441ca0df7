"""`tagtide --help`: the commands by task."""

import inspect
from typing import Any

from tagtide.cli.plugin_commands import WithPluginCommands

TASKS = {
    "Start": "demo topics run serve",
    "Teach": "learn review correct labels unlabel undo forget export",
    "Watch and steer": "status precision retrain models retag",
    "Streams": "send tail dead server",
    "Files, with no server": "train tag eval compare",
    "Plugins": "chains plugins plugin",
}


class ByTask(WithPluginCommands):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for task, names in TASKS.items():
            with formatter.section(task):
                formatter.write_dl([(n.ljust(width), self._summary(n)) for n in names.split()])

    def _summary(self, name: str) -> str:
        return inspect.cleandoc(self.commands[name].help or "").partition("\n")[0]
