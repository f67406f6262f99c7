"""How `run` and `sim` end: a summary, the checks and the exit status."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NoReturn

import typer

from sim.cli.output import notes, print_json, print_table
from sim.results import Check, MemoryResult


def finish(
    title: str,
    memory: MemoryResult,
    rows: list[tuple[str, str]],
    summary: Mapping[str, object],
    checks: list[Check],
    files: Sequence[Path],
    as_json: bool,
) -> NoReturn:
    for note in memory.notes:
        notes.print(note)
    if as_json:
        print_json({**summary, "checks": list(map(asdict, checks)), "files": list(map(str, files))})
    else:
        verdicts = [(check.name, f"{'ok' if check.holds else 'FAILED'}: {check.detail}") for check in checks]
        print_table(title, [*rows, ("", ""), *verdicts, *(("Wrote", str(path)) for path in files)])
    raise typer.Exit(0 if all(check.holds for check in checks) else 1)
