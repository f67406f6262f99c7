"""Finds the part that a user names: a preset or a TOML file."""

import tomllib
from dataclasses import MISSING, asdict, fields
from pathlib import Path
from typing import Any

from hdl.errors import ConfigError
from hdl.parts import PRESETS, Part

MAX_FILE_BYTES = 1 << 16
KEYS = ["base", *(field.name for field in fields(Part))]

# Wider than any real chip needs, and narrow enough to catch clocks or seconds written for nanoseconds.
RANGES = {
    **dict.fromkeys(
        ("t_ck_cl2", "t_ck_cl3", "t_rcd", "t_rp", "t_rc", "t_rrd", "t_wr", "t_rfc", "t_ras"), (4, 1000, "ns")
    ),
    "t_ras_max": (1000, 10**6, "ns"),
    "refreshes": (256, 65536, "commands"),
    "refresh_window_ms": (1, 256, "ms"),
    "t_wr_clocks": (1, 16, "clocks"),
    "t_mrd_clocks": (1, 16, "clocks"),
    "power_up_us": (0.1, 10**5, "us"),
    "power_up_refreshes": (2, 64, "commands"),
}


def find_part(name_or_path: str | Path) -> Part:
    """The preset of that name, in any letter case, or else the part in that TOML file."""
    preset, path = PRESETS.get(str(name_or_path).lower()), Path(name_or_path)
    if preset:
        return preset
    if not path.is_file():
        raise ConfigError(
            f"part must be one of {', '.join(PRESETS)} or a TOML file, and there is no file {str(path)!r}"
        )
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ConfigError(f"{path}: a part file holds at most {MAX_FILE_BYTES:,} bytes")
    try:
        return _part_from(tomllib.loads(path.read_text(encoding="utf-8-sig")), path.stem)
    except (UnicodeDecodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise ConfigError(f"{path} is not TOML in UTF-8: {error}") from error
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from error


def _bare(key: str) -> str:
    """So that a data sheet's tRCD names `t_rcd`."""
    return key.lower().replace("_", "").replace("-", "")


def _by_field(table: dict[str, Any]) -> dict[str, Any]:
    known = {_bare(key): key for key in KEYS}
    if unknown := [repr(key) for key in table if _bare(key) not in known]:
        raise ConfigError(f"unknown keys: {', '.join(unknown)}. A part has only {', '.join(KEYS)}")
    given: dict[str, Any] = {}
    for spelling, value in table.items():
        key = known[_bare(spelling)]
        if key in given:
            raise ConfigError(f"{key} is given twice")
        given[key] = value
    return given


def _part_from(table: dict[str, Any], default_name: str) -> Part:
    given = {"name": default_name} | _by_field(table)
    if "base" in given:
        base = str(given.pop("base"))
        if base.lower() not in PRESETS:
            raise ConfigError(f"base must be one of {', '.join(PRESETS)}, not {base!r}")
        given = asdict(PRESETS[base.lower()]) | given
    figures: dict[str, Any] = {"t_ck_cl2": None, "t_ck_cl3": None} | given
    required = (field.name for field in fields(Part) if field.default is MISSING)
    if missing := [key for key in required if key not in figures]:
        raise ConfigError(f"missing keys: {', '.join(missing)}")

    part = Part(**figures)
    for key, (least, most, unit) in RANGES.items():
        value = getattr(part, key)
        if value is not None and not least <= value <= most:
            raise ConfigError(f"{key} is in {unit} and must be from {least:,} to {most:,}, not {value}")
    return part
