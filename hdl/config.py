"""The parameters of one VOXMEM. Free of heavy imports, because the command line reads it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from hdl.errors import ConfigError
from hdl.layout import Layout, LayoutKind, Shape, make_layout, show_shape
from hdl.parts import MT48LC16M16, PAPER_2MX8, Part
from hdl.timing import Timing, timing_at

MAX_QUEUE_DEPTH = 256


class Arch(StrEnum):
    TUNED = "tuned"
    PAPER = "paper"


@dataclass(frozen=True)
class Config:
    """An impossible combination raises `ConfigError`.

    part: by default MT48LC16M16, or the paper's own part for its architecture.
    block: the voxels of one unit that share a page; by default as near a cube as the page allows.
    queue_depth: memory cycles in flight, which is also the depth of each unit's queue.
    cas_latency: by default the lowest that the part allows at this clock.
    """

    arch: Arch = Arch.TUNED
    part: Part = None  # type: ignore[assignment]
    chips: int = 64
    lanes: int = 1
    clock_mhz: float = 100.0
    layout: LayoutKind = LayoutKind.BLOCK
    block: Shape | None = None
    queue_depth: int = 32
    cas_latency: int | None = None

    def __post_init__(self) -> None:
        choices: dict[str, Sequence[object]] = {
            "arch": list(Arch),
            "layout": list(LayoutKind),
            "chips": [64, 8],
            "lanes": [1, 8],
        }
        for name, allowed in choices.items():
            value = getattr(self, name)
            if value not in allowed:
                raise ConfigError(f"{name} must be {' or '.join(map(str, allowed))}, not {value!r}")
            object.__setattr__(self, name, allowed[allowed.index(value)])
        if self.part is None:
            object.__setattr__(self, "part", PAPER_2MX8 if self.lockstep else MT48LC16M16)
        if not isinstance(self.part, Part):
            raise ConfigError(f"part must be a Part, such as find_part gives, not {self.part!r}")
        if self.lanes == 8 and not self.whole_window:
            raise ConfigError("lanes 8 needs arch tuned and 64 chips, which fetch a whole window at once")
        if type(self.queue_depth) is not int or not 1 <= self.queue_depth <= MAX_QUEUE_DEPTH:
            raise ConfigError(f"queue_depth must be from 1 to {MAX_QUEUE_DEPTH}, not {self.queue_depth!r}")
        _ = self.timing, self.addressing

    @cached_property
    def timing(self) -> Timing:
        return timing_at(self.part, self.clock_mhz, self.cas_latency)

    @cached_property
    def addressing(self) -> Layout:
        return make_layout(self.part, self.chips, self.layout, self.block)

    @property
    def lockstep(self) -> bool:
        """Whether every unit finishes a memory cycle before any starts the next."""
        return self.arch == Arch.PAPER

    @property
    def whole_window(self) -> bool:
        """Whether one memory cycle serves any request; otherwise each class of voxels takes its own."""
        return self.chips == 64 and not self.lockstep

    @property
    def slot_bits(self) -> int:
        """Width of the number that names a memory cycle in flight."""
        return max(1, (self.queue_depth - 1).bit_length())

    def check_extent(self, extent: Shape) -> None:
        largest = self.addressing.max_extent
        if any(not 1 <= side <= limit for side, limit in zip(extent, largest, strict=True)):
            raise ConfigError(
                f"a volume of {show_shape(extent)} does not fit {self.chips} chips of {self.part.name}, "
                f"which hold up to {show_shape(largest)} in this layout"
            )

    def describe(self) -> dict[str, str | int | float]:
        """Every setting with its default filled in, as plain data."""
        return {
            "arch": self.arch.value,
            "part": self.part.name,
            "chips": self.chips,
            "lanes": self.lanes,
            "clock_mhz": self.clock_mhz,
            "layout": self.layout.value,
            "block": show_shape(self.addressing.block),
            "queue_depth": self.queue_depth,
            "cas_latency": self.timing.cas_latency,
        }
