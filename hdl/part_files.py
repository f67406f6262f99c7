"""Finds the part that a user names."""

from hdl.errors import ConfigError
from hdl.parts import PRESETS, Part


def find_part(name: str) -> Part:
    if name.lower() not in PRESETS:
        raise ConfigError(f"part must be one of {', '.join(PRESETS)}, not {name!r}")
    return PRESETS[name.lower()]
