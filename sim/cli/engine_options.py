"""Options that choose the simulator and what must hold."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from raycast.errors import InputError
from sim.cli.groups import panel
from sim.engines import Drive, Engine

DEFAULT_OUT = Path("voxmem-out")


_option = panel("Simulation")


@dataclass(frozen=True)
class EngineOptions:
    engine: Annotated[Engine, _option("What runs the design; auto takes the best RTL simulator present.")] = (
        Drive.engine
    )
    limit: Annotated[
        int | None,
        _option("Send only the first N requests through RTL; the model counts them all.", metavar="N"),
    ] = None
    waves: Annotated[
        bool, _option("Write a waveform of the first 1000 requests, or of --limit.", "--waves")
    ] = False
    min_hit_rate: Annotated[
        float | None, _option("Exit 1 below this fraction of page hits.", metavar="R")
    ] = None

    def drive(self, out: Path) -> Drive:
        if self.min_hit_rate is not None and not 0 <= self.min_hit_rate <= 1:
            raise InputError(
                f"--min-hit-rate is a fraction from 0 to 1, such as 0.99, not {self.min_hit_rate:g}"
            )
        return Drive(self.engine, self.limit, out / "waves" if self.waves else None)
