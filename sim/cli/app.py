"""The commands of `voxmem`."""

from importlib import import_module
from typing import Annotated

import typer

from sim.cli.groups import with_groups
from sim.cli.output import results

# Each is a module of this package with a function `command`.
COMMANDS = ["run", "trace", "sim", "sweep", "info", "render", "cell", "afr", "reproduce", "verilog", "synth"]

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"token_normalize_func": str.lower},
)
for name in COMMANDS:
    app.command(name)(with_groups(import_module(f"sim.cli.{name}").command))


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        results.print(f"voxmem {version('voxmem')}")
        raise typer.Exit


@app.callback()
def describe(
    _: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_show_version)] = False,
) -> None:
    """A workbench for volume-rendering hardware. Exit status: 0 good, 1 a check failed, 2 bad input."""
