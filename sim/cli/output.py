"""What commands print: results on standard output, progress and notes on standard error."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer
from rich.console import Console

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]

NOTHING_SEEN = "Nothing is visible: the view misses the object, or all of it is transparent."


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Carry on unread, as after `| head`, so that the exit status still tells of the checks."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


# Markup is off so that brackets in a user's file name stay text.
results = _Console(markup=False, highlight=False, emoji=False)
notes = _Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def print_json(result: Mapping[str, object]) -> None:
    try:
        print(json.dumps(result, indent=1, allow_nan=False), flush=True)
    except BrokenPipeError:
        results.on_broken_pipe()


def print_table(title: str, rows: Iterable[Sequence[str]], header: Sequence[str] = ()) -> None:
    from rich.table import Column, Table

    columns = (Column(name, overflow="fold") for name in header or ("", ""))
    table = Table(*columns, box=None, show_header=bool(header))
    for row in rows:
        table.add_row(*row)
    results.print(title, style="bold", soft_wrap=True)
    results.print(table)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float | None], None]]:
    """Yield `show(stage, fraction)`; a fraction of None means that the stage's length is unknown."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(
        *columns, TimeElapsedColumn(), console=notes, transient=True, disable=not notes.is_terminal
    ) as bar:

        def show(stage: str, fraction: float | None) -> None:
            if not bar.tasks or bar.tasks[0].description != stage:
                for finished in bar.task_ids:
                    bar.remove_task(finished)
                bar.add_task(stage, total=None if fraction is None else 1)
            bar.update(bar.task_ids[0], completed=fraction)

        yield show
