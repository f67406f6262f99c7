"""Which simulator runs the design."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from raycast.errors import InputError
from sim.errors import ToolError

INSTALL_HINT = "`pixi install` in the checkout brings Verilator and Icarus, as does conda-forge"


class Engine(StrEnum):
    AUTO = "auto"
    VERILATOR = "verilator"
    ICARUS = "icarus"
    AMARANTH = "amaranth"
    MODEL = "model"


# The programs needed, the flag that prints the first one's version, and the oldest version that works.
TOOLS = {
    Engine.VERILATOR: (("verilator", "make"), "--version", "5.036"),
    Engine.ICARUS: (("iverilog", "vvp"), "-V", "11.0"),
}
# What `auto` gives a slow simulator, so that it ends in seconds.
AUTO_LIMITS = {Engine.VERILATOR: None, Engine.ICARUS: 2000, Engine.AMARANTH: 200}


def wave_suffix(engine: Engine) -> str:
    return ".fst" if engine == Engine.ICARUS else ".vcd"


def tool_version(engine: Engine) -> str:
    """Raises `ToolError` if the simulator is missing or too old for cocotb."""
    programs, flag, oldest = TOOLS[engine]
    for program in programs:
        if shutil.which(program) is None:
            raise ToolError(f"engine {engine} needs `{program}`, which is not on PATH; {INSTALL_HINT}")
    banner = subprocess.run([programs[0], flag], capture_output=True, text=True, check=False).stdout
    version = re.search(r"\d+\.\d+", banner)
    if version is None or float(version[0]) < float(oldest):
        found = version[0] if version else "of unknown version"
        raise ToolError(f"{programs[0]} {found} is too old: {oldest} or later is needed; {INSTALL_HINT}")
    return version[0]


def choose_engine(engine: Engine, limit: int | None) -> tuple[Engine, int | None, list[str]]:
    """The engine, how many requests it gets (None for all), and what the user should know of the choice."""
    if engine != Engine.AUTO:
        if engine in TOOLS:
            tool_version(engine)
        return engine, limit, []
    notes: list[str] = []
    chosen = Engine.AMARANTH
    for candidate in TOOLS:
        try:
            tool_version(candidate)
        except ToolError as error:
            notes = notes or [f"Whole traces on RTL need Verilator: {error}."]
        else:
            chosen = candidate
            break
    return chosen, AUTO_LIMITS[chosen] if limit is None else limit, notes


@dataclass(frozen=True)
class Drive:
    """How to run a trace.

    limit: send only this many requests through RTL; the cycle model still counts them all.
    waves: write a waveform of the first requests here; the suffix becomes that of the simulator's format.
    """

    engine: Engine = Engine.AUTO
    limit: int | None = None
    waves: Path | None = None

    def __post_init__(self) -> None:
        if self.engine not in list(Engine):
            raise InputError(f"engine must be one of {', '.join(Engine)}, not {self.engine!r}")
        object.__setattr__(self, "engine", Engine(self.engine))
        if self.limit is not None and self.limit < 1:
            raise InputError(f"limit must be at least 1, not {self.limit}")
        if self.engine == Engine.MODEL and (self.limit or self.waves):
            raise InputError("limit and waves need an RTL engine, not the model")
