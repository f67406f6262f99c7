"""zeta: which voxel each unit fetches, one axis at a time."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from hdl.crossbar import select
from hdl.layout import log2
from hdl.window import INNER, OUTER

SPAN = data.StructLayout({"phase": 2, "lowest": 1, "highest": 2})
"""A window along one axis: its first coordinate modulo 4, and the positions that lie inside the volume."""

# A lane with an offset of 3 reaches one position past the window.
REACH = 5


def zeta(period: int, phase: int, outer: bool, residue: int) -> int:
    """How many periods after the window's first coordinate the units of one residue fetch.

    With a period of 4 they cover the window. With 2 they cover its inner (S) or outer (VX, VY, VZ) pair.
    """
    positions = range(4) if period == 4 else OUTER if outer else INNER
    return next(
        (phase + position) // period for position in positions if (phase + position) % period == residue
    )


def inside(span: data.View, position: int) -> Value:
    return ~span.lowest if position == 0 else span.highest.matches(*range(position, 4))


def clamped_residue(span: data.View, position: int) -> Value:
    """Modulo 4, the coordinate that supplies a position: its own, or the nearest inside the volume."""
    nearest = span.lowest if position == 0 else Mux(inside(span, position), position, span.highest)
    return (span.phase + nearest)[:2]


class Zeta(wiring.Component):
    """One axis of the address path. Outputs follow one clock after inputs.

    Parameters
    ----------
    period: 4 on 64 chips, 2 on 8.
    bits: width of a coordinate.
    boxes: a memory cycle is a union of this many boxes, each a set of positions along every axis.

    Ports
    -----
    first, span: the window's first coordinate, which wraps below 0, and its part inside the volume.
    outer: this cycle fetches the outer pair along this axis.
    wanted: each box's positions.
    coordinates: for each residue, the coordinate inside its units.
    needed: for each box, the residues that must fetch.
    conflict: a wanted position's units were sent somewhere else.
    """

    def __init__(self, period: int, bits: int, boxes: int) -> None:
        self._period = period
        super().__init__(
            {
                "first": In(bits),
                "span": In(SPAN),
                "outer": In(1),
                "wanted": In(REACH).array(boxes),
                "coordinates": Out(bits - log2(period)).array(period),
                "needed": Out(period).array(boxes),
                "conflict": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        period, shift = self._period, log2(self._period)
        phase = self.first[:shift]
        case = Cat(phase, self.outer)
        cases = [(at, outer) for outer in (False, True) for at in range(period)]

        for residue, coordinate in enumerate(self.coordinates):
            steps = Cat(Const(zeta(period, at, outer, residue), 2) for at, outer in cases)
            m.d.sync += coordinate.eq(self.first[shift:] + steps.word_select(case, 2))

        in_volume = Signal(4)
        m.d.comb += in_volume.eq(Cat(inside(self.span, position) for position in range(4)))
        for wanted, needed in zip(self.wanted, self.needed, strict=True):
            fetched = wanted[:4] & in_volume
            folded = fetched if period == 4 else fetched[:2] | fetched[2:]
            # A multiplexer rather than a shift, which would pass on the X of an idle payload.
            m.d.sync += needed.eq(select(phase, [folded.rotate_left(turn) for turn in range(period)]))

        misdirected = Cat(
            Cat(
                Const(zeta(period, at, outer, (at + position) % period) != (at + position) // period)
                for position in range(REACH)
            )
            for at, outer in cases
        ).word_select(case, REACH)
        m.d.sync += self.conflict.eq(Cat(wanted & misdirected for wanted in self.wanted).any())
        return m
