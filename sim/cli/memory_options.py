"""Options that describe the memory."""

from dataclasses import dataclass
from typing import Annotated, Any

from hdl.config import Arch, Config
from hdl.layout import LayoutKind
from hdl.part_files import find_part
from hdl.parts import PRESETS
from sim.cli.groups import panel
from sim.cli.volume_options import parse_triple

_option = panel("Memory")


@dataclass(frozen=True)
class MemoryOptions:
    arch: Annotated[Arch, _option("Queues for each unit, or the paper's lockstep.")] = Config.arch
    part: Annotated[
        str | None,
        _option(
            f"The SDRAM: {', '.join(PRESETS)}, or a TOML file.",
            metavar="NAME|FILE",
            show_default="mt48lc16m16, or paper-2mx8 for --arch paper",
        ),
    ] = None
    chips: Annotated[int, _option("SDRAM chips: 64 or 8.")] = Config.chips
    lanes: Annotated[int, _option("Fast samples a request: 1 or 8.")] = Config.lanes
    clock_mhz: Annotated[float, _option("The clock of the design and its SDRAMs.")] = Config.clock_mhz
    layout: Annotated[LayoutKind, _option("How a unit's voxels fill its pages.")] = Config.layout
    block: Annotated[
        str | None,
        _option("The voxels of a unit that share a page.", metavar="XxYxZ", show_default="near a cube"),
    ] = None
    queue_depth: Annotated[int, _option("Memory cycles in flight.")] = Config.queue_depth
    cas_latency: Annotated[int | None, _option("2 or 3.", show_default="the lowest that works")] = None

    def config(self) -> Config:
        given: dict[str, Any] = vars(self) | {
            "part": None if self.part is None else find_part(self.part),
            "block": None if self.block is None else parse_triple("--block", self.block, int),
        }
        return Config(**given)
