"""The address path: from a memory cycle to each unit's address."""

from collections.abc import Iterable
from functools import reduce
from operator import xor

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.config import Config
from hdl.controller import address_layout
from hdl.dispatch import order_layout
from hdl.layout import Layout, log2
from hdl.ports import POINT
from hdl.registers import delay
from hdl.window import INNER, OUTER
from hdl.zeta import REACH, SPAN, Zeta

AXES = "xyz"
SPANS = data.ArrayLayout(SPAN, 3)


def eta(layout: Layout, coordinates: list[Value]) -> Value:
    """A unit's address from its three coordinates. All but the bank bits are plain wires."""
    sources = [
        (coordinate[bit], flip)
        for coordinate, flips in zip(coordinates, layout.flips, strict=True)
        for bit, flip in enumerate(flips)
    ]
    places = range(layout.column_bits + layout.bank_bits + layout.row_bits)
    terms = ([source for source, flip in sources if flip >> place & 1] for place in places)
    return Cat(reduce(xor, term) if term else Const(0, 1) for term in terms)


def mask(positions: Iterable[int]) -> int:
    return sum(1 << position for position in positions)


def wanted_boxes(config: Config, order: data.View) -> list[list[Value]]:
    """The voxels of a memory cycle as a union of boxes: for each box and axis, a mask of positions."""
    inner, outer = mask(INNER), mask(OUTER)
    if config.whole_window:
        widened = Mux(order.quality, inner | outer, inner)
        boxes = [[widened if axis == box else inner for axis in range(3)] for box in range(3)]
    else:
        boxes = [[Mux(order.voxel_class == axis + 1, outer, inner) for axis in range(3)]]
    boxes = [[Mux(order.write, mask([1]), side) for side in box] for box in boxes]
    if config.lanes == 1:
        return boxes
    boxes += [[0, 0, 0]] * (config.lanes - len(boxes))
    return [
        [
            Mux(order.quality | order.write, side, Mux(lane.valid, 0b11 << lane[axis], 0))
            for axis, side in zip(AXES, box, strict=True)
        ]
        for lane, box in zip(order.request.lanes, boxes, strict=True)
    ]


class AddressPath(wiring.Component):
    """Places the window, then applies zeta and eta. Outputs follow two clocks after `order`.

    A neighbour outside the volume is not fetched; the crossbar fills it in from `spans`.

    Ports
    -----
    extent: the volume's size. It must stand for a clock before the first order that uses it.
    placed: the order again.
    needed, addresses: for each chip.
    conflict: this cycle needs an address from some unit other than the one that it was given.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        orders = stream.Signature(order_layout(config), always_ready=True)
        super().__init__(
            {
                "extent": In(POINT),
                "order": In(orders),
                "placed": Out(orders),
                "spans": Out(SPANS),
                "needed": Out(config.chips),
                "addresses": Out(address_layout(config.addressing)).array(config.chips),
                "conflict": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, layout, order = self._config, self._config.addressing, self.order.payload
        boxes = wanted_boxes(config, order)
        # A packet names the window's origin; every other order names position 1.
        centred = order.quality | order.write if config.lanes > 1 else Const(1)

        zetas = []
        for axis, name in enumerate(AXES):
            bits = log2(layout.max_extent[axis])
            m.submodules[f"zeta_{name}"] = zeta = Zeta(layout.period, bits, len(boxes))
            zetas.append(zeta)
            at = order.request.point[name][:bits]
            last = delay(m, (self.extent[name] - 1)[:bits], f"last_{name}")
            beyond = Signal(range(-(1 << bits), 1 << bits), name=f"beyond_{name}")
            m.d.comb += [beyond.eq(last - at), zeta.span.phase.eq(zeta.first)]
            lowest = Signal(name=f"lowest_{name}")
            highest = Signal(2, name=f"highest_{name}")
            room = Mux(beyond < 0, 0, Mux(beyond[2:].any(), 3, beyond[:2]))
            m.d.sync += [
                zeta.first.eq(at - centred),
                lowest.eq(centred & (at == 0)),
                highest.eq(Mux(centred, Const(0b11_11_10_01).word_select(room, 2), room)),
                zeta.outer.eq(order.voxel_class == axis + 1),
                self.spans[axis].eq(zeta.span),
            ]
            m.d.comb += [zeta.span.lowest.eq(lowest), zeta.span.highest.eq(highest)]
            for wanted, box in zip(zeta.wanted, boxes, strict=True):
                m.d.sync += wanted.eq(Mux(self.order.valid, box[axis], 0)[:REACH])

        for chip in range(config.chips):
            shares = list(zip(zetas, layout.residues(chip), strict=True))
            in_box = (
                Cat(zeta.needed[box][residue] for zeta, residue in shares).all() for box in range(len(boxes))
            )
            m.d.comb += [
                self.needed[chip].eq(Cat(in_box).any()),
                self.addresses[chip].eq(eta(layout, [zeta.coordinates[residue] for zeta, residue in shares])),
            ]
        m.d.comb += [
            self.placed.valid.eq(delay(m, self.order.valid, "placed_valid", 2, reset=True)),
            self.placed.payload.eq(delay(m, order, "placed_order", 2)),
            self.conflict.eq(Cat(zeta.conflict for zeta in zetas).any()),
        ]
        return m
