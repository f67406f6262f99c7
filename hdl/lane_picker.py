"""Picks one lane's corners out of an eight-lane response."""

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from hdl.crossbar import select
from hdl.ports import LANE, voxels


class LanePicker(wiring.Component):
    """Combinational. `corners` are the lane's S voxels, x fastest, as a one-lane response has them."""

    def __init__(self) -> None:
        super().__init__({"window": In(voxels(64)), "lane": In(LANE), "corners": Out(voxels(8))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        lines = list(self.window)
        # Each pass narrows the fastest axis to the lane's pair and makes it the slowest.
        for offset in (self.lane.x, self.lane.y, self.lane.z):
            rows = [lines[start : start + 4] for start in range(0, len(lines), 4)]
            lines = [select(offset, [*row[side : side + 3], row[3]]) for side in range(2) for row in rows]
        m.d.comb += [corner.eq(line) for corner, line in zip(self.corners, lines, strict=True)]
        return m
