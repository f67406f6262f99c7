"""The `voxmem` program: its commands and exit status."""

import sys
from importlib import import_module

import typer

from hdl.errors import ConfigError
from raycast.errors import InputError
from sim.cli.groups import with_groups
from sim.cli.output import notes
from sim.errors import DesignHang, ToolError

# Each is a module of this package with a function `command`.
COMMANDS = ["run", "trace", "sim", "sweep", "info", "render", "cell", "afr", "reproduce", "verilog", "synth"]

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for name in COMMANDS:
    app.command(name)(with_groups(import_module(f"sim.cli.{name}").command))


@app.callback()
def describe() -> None:
    """A workbench for volume-rendering hardware. Exit status: 0 good, 1 a check failed, 2 bad input."""


def main() -> None:
    try:
        app()
    except (InputError, ConfigError, ToolError, OSError, DesignHang) as error:
        notes.print(f"voxmem: {error}")
        sys.exit(1 if isinstance(error, DesignHang) else 2)
