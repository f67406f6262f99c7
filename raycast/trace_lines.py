"""Compiled conversion between points and the plain lines of a text trace."""

import numpy as np
from numpy.typing import NDArray

from raycast.jit import compiled
from raycast.trace import Points

Bytes = NDArray[np.uint8]
TAB, NEWLINE, SPACE, QUOTE, HASH, PLUS, COMMA, MINUS, DOT, ZERO, NINE, SEMICOLON, BIG_E, SMALL_E = (
    b'\t\n "#+,-.09;Ee'
)
ODD = -1


@compiled()
def format_lines(points: Points) -> Bytes:
    text = np.empty(18 * len(points), np.uint8)
    end = 0
    for row in range(len(points)):
        for axis in range(3):
            value = np.uint32(points[row, axis])
            digits = int(1 + (value > 9) + (value > 99) + (value > 999) + (value > 9999))
            for place in range(digits - 1, -1, -1):
                text[end + place] = ZERO + value % np.uint32(10)
                value //= np.uint32(10)
            text[end + digits] = NEWLINE if axis == 2 else SPACE
            end += digits + 1
    return text[:end]


@compiled()
def parse_lines(
    text: Bytes,
    start: int,
    points: Points,
    count: int,
    axis_of_word: NDArray[np.int64],
    extent: NDArray[np.int64],
    mark: int,
) -> tuple[int, int, int]:
    """Append to `points[:count]` up to the first line that is not plain. `text` ends in a newline.

    `mark` is a decimal mark to accept beside the point.
    Returns where it stopped, the new count, and the lines passed.
    """
    lines = 0
    width = len(axis_of_word)
    while start < len(text):
        at, words, separator = start, 0, 0
        while text[at] == SPACE:
            at += 1
        comment = text[at] == HASH and text[at + 1] == SPACE
        while text[at] != NEWLINE and not comment:
            if words == width:
                return start, count, lines
            quoted = text[at] == QUOTE
            at, value = _floor(text, at + quoted, mark)
            axis = axis_of_word[words]
            if value == ODD or (quoted and text[at] != QUOTE) or (axis >= 0 and value >= extent[axis]):
                return start, count, lines
            if axis >= 0:
                points[count, axis] = value
            words += 1
            at += quoted
            # Every gap on the line must be of one kind.
            gap = 0
            while text[at] == SPACE:
                at, gap = at + 1, SPACE
            if text[at] == COMMA or text[at] == SEMICOLON or text[at] == TAB:
                at, gap = at + 1, text[at]
                while text[at] == SPACE:
                    at += 1
            if text[at] != NEWLINE and (gap == 0 or (separator and gap != separator)):
                return start, count, lines
            separator = gap
        if words and words != width:
            return start, count, lines
        while text[at] != NEWLINE:
            at += 1
        start, count, lines = at + 1, count + (words > 0), lines + 1
    return start, count, lines


@compiled(inline="always")
def _floor(text: Bytes, at: int, mark: int) -> tuple[int, int]:
    """Where the unsigned number at `at` ends, and its floor or ODD."""
    first, digits = at, 0
    while ZERO <= text[at] <= NINE and at - first < 9:
        digits = digits * 10 + (text[at] - ZERO)
        at += 1
    if at == first or ZERO <= text[at] <= NINE:
        return at, ODD
    decimals = at
    if text[at] == DOT or text[at] == mark:
        at += 1
        decimals = at
        while ZERO <= text[at] <= NINE:
            at += 1
    if text[at] != SMALL_E and text[at] != BIG_E:
        return at, digits
    end = at
    negative = text[at + 1] == MINUS
    at += 2 if negative or text[at + 1] == PLUS else 1
    first, exponent = at, 0
    while ZERO <= text[at] <= NINE and exponent < 1000:
        exponent = exponent * 10 + (text[at] - ZERO)
        at += 1
    if at == first or exponent > (999 if negative else 8):
        return at, ODD
    # The exponent moves the point through the digits, so no rounding can cross a whole number.
    for place in range(decimals, decimals + exponent):
        digits = digits // 10 if negative else digits * 10 + (text[place] - ZERO if place < end else 0)
    return at, digits
