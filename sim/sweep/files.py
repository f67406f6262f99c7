"""Sweeps written in TOML."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hdl.errors import ConfigError
from raycast.errors import InputError
from sim.sweep.plan import Sweep
from sim.sweep.settings import SETTINGS, known_key

MAX_FILE_BYTES = 1 << 20
SOURCE_KEYS = {
    "volume": (str, "one path"),
    "phantom": (int, "one whole number"),
    "tf": (str, "one preset or path"),
}


class SweepFile(NamedTuple):
    """`source` has whichever of `volume`, `phantom` and `tf` the file gives."""

    sweep: Sweep
    source: dict[str, Any]


def read_sweep_file(path: Path | str, **overrides: Any) -> SweepFile:
    """Paths in the file are relative to it. `overrides` replace its settings."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"there is no sweep file {path}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: a sweep file holds at most {MAX_FILE_BYTES:,} bytes")
    try:
        given = _by_key(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        source = {key: _source(key, given.pop(key), path.parent) for key in SOURCE_KEYS if key in given}
        if "part" in given:
            parts = given["part"] if isinstance(given["part"], list) else [given["part"]]
            given["part"] = [_beside(path.parent, part) for part in parts]
        return SweepFile(Sweep(**given | overrides), source)
    except (UnicodeDecodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}") from None
    except (InputError, ConfigError) as error:
        raise InputError(f"{path}: {error}") from None


def _by_key(table: dict[str, Any]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for spelling, value in _entries(table):
        key = known_key(spelling, [*SOURCE_KEYS, *SETTINGS])
        if key in given:
            raise InputError(f"{key} is given twice")
        given[key] = value
    if not given:
        raise InputError(f"it has no settings; the keys are {', '.join([*SOURCE_KEYS, *SETTINGS])}")
    return given


def _entries(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Headings such as [memory] only group the keys for the reader."""
    for key, value in table.items():
        yield from _entries(value) if isinstance(value, dict) else [(key, value)]


def _source(key: str, value: Any, folder: Path) -> Any:
    kind, allowed = SOURCE_KEYS[key]
    if kind is int and isinstance(value, str) and value.strip().isdecimal():
        value = int(value)
    if type(value) is not kind:
        raise InputError(f"{key} must be {allowed}, not {value!r}")
    return folder / Path(str(value)).expanduser() if key == "volume" else _beside(folder, value)


def _beside(folder: Path, name: Any) -> Any:
    """A preset's name as it is, and a file's as a path from `folder`."""
    if isinstance(name, str) and (Path(name).suffix or (folder / name).is_file()):
        return str(folder / Path(name).expanduser())
    return name
