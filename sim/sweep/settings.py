"""The settings that a sweep can vary, and how their values are read."""

import difflib
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from enum import StrEnum
from numbers import Real
from os import PathLike
from typing import Any, NamedTuple

from hdl.config import MAX_QUEUE_DEPTH, Arch
from hdl.layout import LayoutKind
from hdl.part_files import find_part
from hdl.parts import PRESETS, Part
from raycast.errors import InputError
from raycast.settings import MAX_FRAMES, MAX_SIZE, MAX_SPES, Mode, Order

DEFAULT = "default"


class Setting(NamedTuple):
    """`read` raises ValueError or TypeError for a value of the wrong kind. Ranges are checked on use."""

    read: Callable[[Any], Any]
    allowed: str
    optional: bool = False


def _number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, str | Real):
        raise TypeError
    return float(value)


def _whole(value: Any) -> int:
    if not _number(value).is_integer():
        raise ValueError
    return int(_number(value))


def _flag(value: Any) -> bool:
    return bool(["false", "true"].index(str(value).strip().lower()))


def _choice(choices: type[StrEnum]) -> Setting:
    return Setting(lambda value: choices(str(value).strip().lower()), " or ".join(choices))


def _part(value: Any) -> Part:
    if not isinstance(value, Part | str | PathLike):
        raise TypeError
    return value if isinstance(value, Part) else find_part(str(value).strip())


def _block(value: Any) -> tuple[int, int, int]:
    x, y, z = map(_whole, re.split("[xX\N{MULTIPLICATION SIGN}]", value) if isinstance(value, str) else value)
    return x, y, z


SETTINGS = {
    "arch": _choice(Arch),
    "part": Setting(_part, f"one of {', '.join(PRESETS)} or a TOML file", optional=True),
    "chips": Setting(_whole, "64 or 8"),
    "lanes": Setting(_whole, "1 or 8"),
    "clock_mhz": Setting(_number, "a positive number"),
    "layout": _choice(LayoutKind),
    "block": Setting(_block, "three powers of two, such as 8x16x8", optional=True),
    "queue_depth": Setting(_whole, f"a whole number from 1 to {MAX_QUEUE_DEPTH}"),
    "cas_latency": Setting(_whole, "2 or 3", optional=True),
    "order": _choice(Order),
    "spes": Setting(_whole, f"a whole number from 0 to {MAX_SPES}"),
    "mode": _choice(Mode),
    "step": Setting(_number, "a positive number"),
    "skip": Setting(_flag, "true or false"),
    "skip_block": Setting(_whole, "1, 2, 4 or 8"),
    "shade": Setting(_flag, "true or false"),
    "opacity_unit": Setting(_number, "a positive number", optional=True),
    "size": Setting(_whole, f"a whole number from 1 to {MAX_SIZE}"),
    "perspective": Setting(_number, "a number of degrees", optional=True),
    "pitch": Setting(_number, "a positive number", optional=True),
    "azimuth": Setting(_number, "a number of degrees"),
    "elevation": Setting(_number, "a number of degrees"),
    "frames": Setting(_whole, f"a whole number from 1 to {MAX_FRAMES}"),
}
# These choose the views; the others make a configuration.
DIRECTIONS = ("azimuth", "elevation", "frames")


def known_key(spelling: str, keys: Iterable[str] = SETTINGS) -> str:
    """The key meant, in any letter case and with - for _."""
    key, keys = spelling.strip().lower().replace("-", "_"), list(keys)
    if key not in keys:
        guess = "".join(f" (did you mean {near}?)" for near in difflib.get_close_matches(key, keys, 1))
        raise InputError(f"unknown key {spelling!r}{guess}; the keys are {', '.join(keys)}")
    return key


def read_values(key: str, given: Any) -> tuple[Any, ...]:
    """One value or several, without repeats."""
    setting = SETTINGS[key]
    several = isinstance(given, Iterable) and not isinstance(given, str | dict)
    values = list(given) if several else [given]
    if key == "block" and values and all(type(side) is int for side in values):
        values = [values]
    if not values:
        raise InputError(f"{key} has no values; each must be {setting.allowed}")
    return tuple(dict.fromkeys(_read(key, value) for value in values))


def _read(key: str, value: Any) -> Any:
    read, allowed, optional = SETTINGS[key]
    if optional and (value is None or str(value).strip().lower() == DEFAULT):
        return None
    if read is _part and isinstance(value, str | PathLike):
        # A part file's own faults say more than a list of names would.
        return read(value)
    with suppress(ValueError, TypeError, OverflowError):
        return read(value)
    raise InputError(f"{key} must be {allowed}{f', or {DEFAULT}' * optional}, not {value!r}")
