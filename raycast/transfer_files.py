"""Chooses a transfer function: a preset, a CSV table or a ParaView JSON preset."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from raycast.errors import InputError
from raycast.readers.table import decimal_mark, find_table, open_text, split_cells, to_number
from raycast.transfer import MAX_VALUE, TransferFunction
from raycast.transfer_paraview import parse_paraview
from raycast.transfer_presets import PRESETS, preset
from raycast.volume import Volume

MAX_CHARACTERS = 2**24
HEADINGS = {
    "value": "value|scalar|intensity|density|hu|x",
    "r": "r|red",
    "g": "g|green",
    "b": "b|blue",
    "opacity": "opacity|alpha|a",
}


def choose_transfer(name_or_path: str | Path | None, volume: Volume) -> TransferFunction:
    """A preset by name, or a file. None gives the preset `auto`, which suits the volume's histogram."""
    name = str(name_or_path or "auto").lower().replace("_", "-")
    if name in PRESETS:
        return preset(name, volume)
    if not Path(str(name_or_path)).exists():
        raise InputError(f"--tf {name_or_path}: no such file or preset; the presets are {', '.join(PRESETS)}")
    return read_transfer(Path(str(name_or_path)))


def read_transfer(path: Path) -> TransferFunction:
    with open_text(path) as stream:
        text = stream.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"{path}: a transfer function is CSV or JSON text of up to {MAX_CHARACTERS:,} characters"
        )
    if path.suffix.lower() == ".json" or text.lstrip().startswith(("[", "{")):
        return _from_rows(parse_paraview(path, text))
    return _from_rows(_parse_csv(path, text))


def _parse_csv(path: Path, text: str) -> NDArray[np.float64]:
    lines = text.split("\n")
    start, columns = find_table(lines, HEADINGS)
    rows = {index: cells for index in range(start, len(lines)) if (cells := split_cells(lines[index], 5))}
    if not rows:
        raise InputError(f"{path}: found no rows of five numbers: value,r,g,b,opacity")
    mark = decimal_mark(
        [cell for cells in rows.values() for cell in cells if not any(map(str.isalpha, cell))]
    )
    table = []
    for index, cells in rows.items():
        try:
            row = [to_number(cells[place], mark) for place in columns.pick(cells)]
            if not abs(row[0]) <= MAX_VALUE:
                raise InputError(f"the value {row[0]} is not finite, or is beyond {MAX_VALUE:g}")
            for name, number in zip(columns.names[1:], row[1:], strict=True):
                if not 0 <= number <= 1:
                    raise InputError(f"{name} is {number:g}, but colour and opacity run from 0 to 1")
        except InputError as error:
            raise InputError(f"{path}, line {index + 1}: {error}") from None
        table.append(row)
    return np.array(table)


def _from_rows(rows: NDArray[np.float64]) -> TransferFunction:
    """Rows may come in any order; two at one value make a step there."""
    if (np.diff(rows[:, 0]) <= 0).all() and rows[0, 0] > rows[-1, 0]:
        rows = rows[::-1]
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    values = rows[:, 0].copy()
    for index in np.flatnonzero(np.diff(values) == 0)[::-1]:
        values[index] = values[index + 1] - 1e-12 * max(abs(values[index + 1]), np.ptp(rows[:, 0]), 1e-200)
    return TransferFunction(values, rows[:, 1:].copy())
