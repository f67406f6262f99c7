"""Text traces. Compiled code reads the plain lines; the table reader takes, or explains, every other."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from raycast.errors import InputError
from raycast.files import atomic_path
from raycast.readers.table import (
    GROUPED,
    Columns,
    decimal_mark,
    find_table,
    is_text,
    open_text,
    split_cells,
    to_number,
)
from raycast.settings import Mode
from raycast.trace import Points, Trace, check_extent
from raycast.trace_lines import format_lines, parse_lines

DEFAULT_EXTENT = (512, 512, 512)
BLOCK = 2**22  # Characters parsed at a time, and the limit on a line.
HEAD = 2**20  # Characters in which a title and a header are looked for.
HEADINGS = {"x": "x", "y": "y", "z": "z"}
SIGNATURE = "# voxmem text trace, version 1"


def write_text(path: Path, trace: Trace) -> int:
    samples = 0
    with atomic_path(path) as scratch, scratch.open("wb") as stream:
        stream.write(
            f"{SIGNATURE}\n# extent: {'x'.join(map(str, trace.extent))}\n# mode: {trace.mode}\n"
            f"# made by: {json.dumps(dict(trace.made_by), default=str)}\n# samples: ".encode()
        )
        count_place = stream.tell()
        stream.write(b" " * 15 + b"\n")
        for points in trace.chunks():
            stream.write(format_lines(points).data)
            samples += len(points)
        stream.seek(count_place)
        stream.write(str(samples).encode())
    return samples


def read_text(path: Path, extent: tuple[int, int, int] | None, mode: Mode | None) -> Trace:
    if not is_text(path):
        raise InputError(f"{path}: not a trace: it is neither text in UTF-8 nor a native trace")
    with open_text(path) as stream:
        head = (stream.read(HEAD) + stream.readline(HEAD)).removesuffix("\n").split("\n")
    start, columns = find_table(head, HEADINGS)
    stated = _stated(head[:start])
    try:
        sides = [int(side) for side in re.findall(r"\d+", stated.get("extent", ""))]
        bounds = extent or check_extent(sides or DEFAULT_EXTENT)
        mode = mode or Mode(stated.get("mode", Mode.FAST))
        samples = int(stated["samples"]) if "samples" in stated else None
    except ValueError as error:
        raise InputError(f"{path}: its opening comments are damaged: {error}") from None
    first = head[start] if start < len(head) else "0 0 0"
    mark = decimal_mark([cell for line in head[start : start + 200] for cell in split_cells(line, 3)])
    # Beside a larger extent, 1,023 may be thousands, which only the table reader looks into.
    decimal_commas = (";" in first or "\t" in first) and (mark == "," or max(bounds) <= 1000)
    body = _Body(path, bounds, start, columns, split_cells(first, 3), samples, decimal_commas)
    # A fault in the first block, an empty trace included, is reported before any work starts.
    next(body.chunks(), None)
    return Trace(bounds, mode, body.chunks, _made_by(stated), samples)


def _stated(preamble: list[str]) -> dict[str, str]:
    """What the comments of a trace that we wrote say, even after a spreadsheet has padded them."""
    if not any(SIGNATURE[2:12] in line for line in preamble):
        return {}
    found = (re.match(r'"?# (extent|mode|samples|made by): (.*?)[\s,;"]*$', line) for line in preamble)
    return {match[1]: match[2] for match in found if match}


def _made_by(stated: dict[str, str]) -> dict[str, object]:
    try:
        return dict(json.loads(stated.get("made by", "{}")))
    except (ValueError, TypeError):
        return {"note": stated["made by"]}


@dataclass(frozen=True)
class _Body:
    """The lines from index `start` on. With `decimal_commas`, a comma between digits is a decimal mark."""

    path: Path
    extent: tuple[int, int, int]
    start: int
    columns: Columns
    first_row: list[str]
    samples: int | None
    decimal_commas: bool

    def chunks(self) -> Iterator[Points]:
        axis_of_word, extent = self._axis_of_word(), np.array(self.extent)
        mark = ord("," if self.decimal_commas else ".")
        total, line = 0, self.start + 1
        with open_text(self.path) as stream:
            for _ in range(self.start):
                stream.readline()
            while text := stream.read(BLOCK):
                rest = stream.readline(BLOCK)
                if len(rest) == BLOCK:
                    raise InputError(
                        f"{self.path}: a line after line {line} is over {BLOCK:,} characters long"
                    )
                block = ((text + rest).removesuffix("\n") + "\n").encode()
                data = np.frombuffer(block, np.uint8)
                points = np.empty((len(block) // 6 + 1, 3), np.uint16)
                place = count = 0
                while place < len(block):
                    place, count, lines = parse_lines(data, place, points, count, axis_of_word, extent, mark)
                    line += lines
                    if place < len(block):
                        end = block.index(b"\n", place) + 1
                        if (point := self._odd_line(block[place:end].decode(), line)) is not None:
                            points[count] = point
                            count += 1
                        place, line = end, line + 1
                total += count
                if count:
                    yield points[:count]
        if not total and self.samples != 0:
            raise InputError(
                f"{self.path}: the trace holds no samples; expected lines of three numbers, x y z"
            )
        if self.samples not in (None, total):
            raise InputError(
                f"{self.path}: it is cut off or edited: it has {total:,} samples, but its '# samples:' line "
                f"says {self.samples:,}; delete that line if the change is meant"
            )

    def _axis_of_word(self) -> np.ndarray:
        """For each filled cell of a row shaped like the first, the axis that it gives, or -1."""
        try:
            places = self.columns.pick(self.first_row)
        except InputError:
            return np.empty(0, np.int64)
        filled = [index for index, cell in enumerate(self.first_row) if cell]
        return np.array([places.index(index) if index in places else -1 for index in filled], np.int64)

    def _odd_line(self, text: str, line: int) -> list[int] | None:
        try:
            if not (cells := split_cells(text, 3)):
                return None
            cells = [cells[place] for place in self.columns.pick(cells)]
            position = [self._coordinate(cell, cells) for cell in cells]
            if not all(0 <= value < side for value, side in zip(position, self.extent, strict=True)):
                raise InputError(
                    f"position {' '.join(cells)} is outside the extent {'x'.join(map(str, self.extent))}"
                    + (" (--extent sets it)" if all(0 <= value < math.inf for value in position) else "")
                )
        except InputError as error:
            raise InputError(f"{self.path}, line {line}: {error}") from None
        return [int(value) for value in position]

    def _coordinate(self, cell: str, row: list[str]) -> float:
        # As thousands, 1,234 would lie outside a small extent, so there it can only be a fraction.
        too_far = GROUPED[","].fullmatch(cell) and abs(int(cell.replace(",", ""))) >= max(self.extent)
        return to_number(
            cell, "." if "," not in cell else "," if too_far or self.decimal_commas else decimal_mark(row)
        )
