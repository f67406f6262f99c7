"""Published figures beside ours."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Figure:
    """One published figure. `basis` says how ours came about: RTL-simulated, modelled, fitted..."""

    name: str
    published: str
    ours: str
    basis: str
    remark: str = ""


@dataclass(frozen=True)
class Comparison:
    """`notes` give the settings and say which figures cannot be met; `files` are plots and tables."""

    title: str
    figures: list[Figure]
    notes: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
