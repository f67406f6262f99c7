"""`voxmem info`: what was read from a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from sim.cli.output import JsonFlag, print_json, print_table
from sim.cli.volume_options import FileOptions, parse_triple


def command(
    file: Annotated[Path, typer.Argument(help="A volume, a DICOM or TIFF folder, a mesh or a trace.")],
    options: FileOptions,
    extent: Annotated[
        str | None, typer.Option(metavar="XxYxZ", help="The volume size of a text trace.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show what was read from a volume, mesh or trace."""
    from raycast.readers.describe import describe

    sides = None if extent is None else parse_triple("--extent", extent, int)
    facts = describe(file, sides, **options.selection())
    if as_json:
        print_json(facts)
    else:
        rows = [(name.replace("_", " "), _show(value)) for name, value in facts.items()]
        print_table(str(file), [row for row in rows if row[1]])


def _show(value: object) -> str:
    match value:
        case None:
            return ""
        case float():
            return f"{value:,.0f}" if 1e6 <= abs(value) < 1e15 else f"{value:.6g}"
        case int() if not isinstance(value, bool):
            return f"{value:,}"
        case Mapping():
            return "\n".join(f"{name}: {_show(item)}" for name, item in value.items())
        case [int() | float(), *_]:
            return "  ".join(f"{number:.6g}" for number in value)
        case [*items]:
            return "\n".join(map(_show, items))
    return str(value)
