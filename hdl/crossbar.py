"""The crossbar from chip order back to position order."""

from collections.abc import Sequence

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from hdl.layout import Layout, log2
from hdl.ports import VOXEL_BITS, voxels
from hdl.registers import delay

STAGES = 3


def select(index: Value, choices: list[Value]) -> Value:
    if len(choices) == 1:
        return choices[0]
    half = len(choices) // 2
    return Mux(index[-1], select(index[:-1], choices[half:]), select(index[:-1], choices[:half]))


class Crossbar(wiring.Component):
    """Turns x, then y, then z, a clock each: three small multiplexers a bit instead of one of 64 ways.

    Parameters
    ----------
    positions: the (x, y, z) of each output. Only what leads to one of them is built.

    Ports
    -----
    by_chip: the voxel that each chip read.
    residues: for each axis and position along it, the residue of the chips that hold its voxel.
    by_position: the outputs, `STAGES` clocks later.
    """

    def __init__(self, layout: Layout, positions: Sequence[tuple[int, ...]]) -> None:
        self._layout = layout
        self._positions = positions
        side = 1 + max(map(max, positions))
        super().__init__(
            {
                "by_chip": In(VOXEL_BITS).array(layout.period**3),
                "residues": In(log2(layout.period)).array(3, side),
                "by_position": Out(voxels(len(positions))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        layout = self._layout
        # Keys hold positions along the axes already turned, and residues along the rest.
        lines = {layout.residues(chip): voxel for chip, voxel in enumerate(self.by_chip)}
        for axis, name in enumerate("xyz"):
            residues = [
                delay(m, residue, f"residue_{name}{position}", axis)
                for position, residue in enumerate(self.residues[axis])
            ]
            turned = {position[: axis + 1] for position in self._positions}
            keys = sorted({start + line[axis + 1 :] for start in turned for line in lines})
            lines = {
                key: delay(
                    m,
                    select(
                        residues[key[axis]],
                        [lines[*key[:axis], r, *key[axis + 1 :]] for r in range(layout.period)],
                    ),
                    f"after_{name}_{''.join(map(str, key))}",
                )
                for key in keys
            }
        m.d.comb += self.by_position.eq(Cat(lines[position] for position in self._positions))
        return m
