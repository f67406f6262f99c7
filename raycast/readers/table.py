"""Tables of numbers in text, as people type them and spreadsheets save them."""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from raycast.errors import InputError

NUMBER = re.compile(r"[-+]?((\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?%?|nan|inf|infinity)", re.IGNORECASE)
# From a # that is not a spreadsheet's error value, such as #N/A or #DIV/0!, to the end of the line.
COMMENT = re.compile(r'"?#(?!(N/A|NV|[A-Z/0]+[!?])"?([,;\t]|\s+[-\d]|$)).*')
# One thousand and something, or a number with three decimals: only the rest of the table can tell.
GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ",."}


def is_text(path: Path) -> bool:
    if not path.is_file():
        cause = (
            "it is a folder" if path.is_dir() else "not a regular file" if path.exists() else "no such file"
        )
        raise InputError(f"{path}: {cause}")
    with path.open("rb") as stream:
        return not re.search(rb"[\x00-\x08]", stream.read(4096))


def open_text(path: Path) -> TextIO:
    if not is_text(path):
        raise InputError(f"{path}: it is not text in UTF-8")
    return path.open(encoding="utf-8-sig", errors="replace")


def split_cells(line: str, width: int) -> list[str]:
    """The cells of a line that should have `width` of them, without its comment; none if all are empty."""
    line = COMMENT.sub("", line.rstrip("\n"))
    line = line.replace("\N{MINUS SIGN}", "-").replace("\N{ZERO WIDTH NO-BREAK SPACE}", "")
    if len(line) > csv.field_size_limit():
        return [line]
    for separator in ";|\t,":
        if separator in line:
            cells = [
                cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            ]
            if separator == ";" or (
                sum(map(bool, cells)) >= width and not any(c.endswith(",") for c in cells)
            ):
                break
    else:
        cells = []
    words = line.replace('"', " ").split()
    spaced = len(words) == width and all(NUMBER.fullmatch(word) and word[-1] != "," for word in words)
    if spaced and sum(map(bool, cells)) != width:
        cells = words
    elif ";" not in line and sum(map(bool, cells)) < width:
        cells = re.split(r"\s*,\s*|\s+", line.replace('"', " ").strip())
    return cells if any(cells) else []


@dataclass(frozen=True)
class Columns:
    """Where the wanted columns are. `places` is None without a header, when they must be the only ones."""

    names: tuple[str, ...]
    places: tuple[int, ...] | None = None
    heading_count: int = 0
    headings: tuple[str, ...] = ()

    def pick(self, cells: list[str]) -> list[int]:
        """The indices in `cells` of the wanted columns."""
        filled = [index for index, cell in enumerate(cells) if cell]
        places = self.places or range(len(self.names))
        only_these = self.heading_count <= len(self.names) or sum(map(bool, cells)) > self.heading_count
        if (
            only_these
            and len(filled) == len(self.names) == filled[-1] - filled[0] + 1
            and not (self.places and filled[0] < min(places) and len(cells) > max(places))
        ):
            return [filled[sorted(places).index(place)] for place in places]
        if self.places is None or filled[-1] >= max(max(places) + 1, min(places) + self.heading_count):
            raise InputError(
                f"expected {len(self.names)} numbers ({' '.join(self.names)}), found {len(filled)}"
            )
        for name, place in zip(self.names, places, strict=True):
            if place >= len(cells) or not cells[place]:
                raise InputError(f"{name} is missing")
        return list(places)


def find_table(lines: Sequence[str], headings: Mapping[str, str]) -> tuple[int, Columns]:
    """The index of the first line below any title and header, and the columns.

    `headings` maps each column's name to a pattern for what a header may call it.
    """
    names = tuple(headings)
    start, columns = len(lines), Columns(names)
    for index, line in enumerate(lines):
        cells = split_cells(line, len(names))
        filled = [cell for cell in cells if cell]
        numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in filled)
        if numbers >= len(names) and (columns.places or 2 * numbers > len(filled)):
            return min(start, index), columns
        if not cells and line.lstrip().startswith("#"):
            # numpy.savetxt writes its header as a comment, and # may head a column of row numbers.
            cells = split_cells(line.lstrip()[1:], len(names))
            if sum(map(bool, cells)) == len(names) and (places := _header_places(cells, headings)):
                columns = Columns(names, places, len(names))
        elif places := _header_places(cells, headings):
            start, columns = len(lines), Columns(names, places, len(filled), tuple(cells[p] for p in places))
        elif filled and (NUMBER.fullmatch(filled[0]) or 2 * numbers > len(filled)):
            # A faulty first row, to be reported, unless a header below shows it to be a title.
            start = min(start, index)
    return start, columns


def _header_places(cells: list[str], headings: Mapping[str, str]) -> tuple[int, ...] | None:
    titles = [re.sub(r"\s*[(\[].*", "", cell).lower() for cell in cells]
    places = []
    for pattern in headings.values():
        exact = [index for index, title in enumerate(titles) if re.fullmatch(pattern, title)]
        worded = [
            index
            for index, title in enumerate(titles)
            if re.search(rf"(^|[ _.-])({pattern})($|[ _.-])", title)
        ]
        if not exact and len(worded) != 1:
            return None
        places.append((exact or worded)[0])
    return tuple(places) if len(set(places)) == len(places) else None


def decimal_mark(cells: Sequence[str]) -> str | None:
    """The decimal mark that these cells prove, if any."""
    for mark, other in (",.", ".,"):
        if any(
            mark in cell and cell.rfind(mark) > cell.rfind(other) and not GROUPED[mark].fullmatch(cell)
            for cell in cells
        ):
            return mark
    return None


def to_number(cell: str, mark: str | None) -> float:
    """`mark` is the table's decimal mark, where known."""
    if not NUMBER.fullmatch(cell):
        raise InputError(f"{cell[:30]!r} is not a number")
    if mark is None and GROUPED[","].fullmatch(cell):
        raise InputError(
            f"{cell!r} could have a decimal comma or a thousands separator; write it without either"
        )
    text = cell.removesuffix("%")
    grouping = "." if mark == "," else ","
    whole, point, decimals = text.partition(mark or ".")
    if GROUPED[grouping].fullmatch(whole):
        text = whole.replace(grouping, "") + point + decimals
    try:
        return float(text.replace(",", ".")) / (100 if cell.endswith("%") else 1)
    except ValueError:
        raise InputError(f"{cell[:30]!r} is not a number") from None
