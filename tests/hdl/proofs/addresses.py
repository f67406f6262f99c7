"""The claim about zeta and eta."""

from itertools import product

from amaranth import Cat, Mux, ResetSignal, Signal

from hdl.addresses import AddressPath
from hdl.dispatch import order_layout
from hdl.ports import POINT
from hdl.zeta import clamped_residue
from tests.hdl.proofs.harness import Claim

AXES = "xyz"
# Clocks from the address path's input to its output.
LATENCY = 2


def between(offset, low, high):
    return (offset >= low) & (offset <= high)


class RightVoxels(Claim):
    """Any order touches the cell in which a voxel is stored exactly if it wants that voxel.

    One address path gets the order; a second shows where a write to the voxel would go. So the claim needs
    no copy of the layout. As the order may itself be a write, no two voxels share a cell.
    """

    # The path has no feedback, so induction over its depth settles it.
    engine = f"dc2; scorr -F {LATENCY + 1} -C 1000000; pdr"

    def __init__(self, config):
        self.config = config
        super().__init__({"extent": POINT, "order": order_layout(config), "valid": 1, "voxel": POINT})

    def state(self, m):
        config, largest = self.config, self.config.addressing.max_extent
        m.submodules.path = path = AddressPath(config)
        m.submodules.store = store = AddressPath(config)
        started = self.register(1, 1)
        self.assume(~ResetSignal() & (started | ~self.valid))
        self.assume(~started | (self.extent.as_value() == self.register(self.extent.as_value())))
        self._assume_legal(self.order)
        m.d.comb += [
            path.extent.eq(self.extent),
            path.order.valid.eq(self.valid),
            path.order.payload.eq(self.order),
            store.order.valid.eq(self.valid),
            store.order.payload.write.eq(1),
            store.order.payload.request.point.eq(self.voxel),
        ]
        for axis, side in zip(AXES, largest, strict=True):
            self.assume(between(self.extent[axis], 1, side) & (self.voxel[axis] < side))
            m.d.comb += store.extent[axis].eq(side)

        order, voxel, placed = path.placed.payload, store.placed.payload.request.point, path.placed.valid
        same = Cat(a.as_value() == b.as_value() for a, b in zip(path.addresses, store.addresses, strict=True))
        touched = (path.needed & store.needed & same).any()
        inside = Cat(voxel[axis] < self.extent[axis] for axis in AXES).all()
        self.require("right voxels", touched == (inside & self._wants(order, voxel)), placed)

        module = Cat(voxel[axis][0] for axis in AXES)
        chip = Cat(*(voxel[axis][1] for axis in AXES), module) if config.chips == 64 else module
        self.require("right chip", store.needed == 1 << chip, placed)
        self.require("nothing unasked", path.needed == 0, ~placed)
        self.require("no conflict", ~path.conflict)

        given = Cat(self.valid, self.order)
        for _ in range(LATENCY):
            given = self.register(given)
        self.require("echo", (placed == given[0]) & (~placed | (order.as_value() == given[1:])))
        self._require_clamping(order, path.spans, placed)

    def _require_clamping(self, order, spans, placed):
        """The crossbar is told to fill each position from the chips of the nearest voxel in the volume."""
        centred = order.quality | order.write if self.config.lanes > 1 else 1
        for (span, axis), position in product(zip(spans, AXES, strict=True), range(4)):
            at, last = order.request.point[axis] - centred + position, self.extent[axis] - 1
            nearest = Mux(at < 0, 0, Mux(at > last, last, at))
            self.require("clamping", clamped_residue(span, position) == nearest[:2], placed)

    def _assume_legal(self, order):
        point = order.request.point
        self.assume(Cat(point[axis] < self.extent[axis] for axis in AXES).all())
        self.assume(~(order.write & order.quality))
        self.assume((order.voxel_class == 0) | order.quality & (not self.config.whole_window))
        for lane in order.request.lanes if self.config.lanes > 1 else ():
            self.assume(
                Cat(lane[axis] <= 2 for axis in AXES).all() | ~lane.valid | order.quality | order.write
            )

    def _wants(self, order, voxel):
        # Every far voxel is as good as one at -2, and small numbers are much quicker to reason about.
        offsets = [Signal(range(-2, 4), name=f"offset_{axis}") for axis in AXES]
        for offset, axis in zip(offsets, AXES, strict=True):
            distance = voxel[axis] - order.request.point[axis]
            self.m.d.comb += offset.eq(Mux(between(distance, -1, 3), distance, -2))
        near, far = [between(d, 0, 1) for d in offsets], [(d == -1) | (d == 2) for d in offsets]
        classes = Cat(
            Cat(far[axis] if axis == outer else near[axis] for axis in range(3)).all()
            for outer in range(-1, 3)
        )
        if not self.config.whole_window:
            sample = classes.bit_select(order.voxel_class, 1)
        elif self.config.lanes == 1:
            sample = Mux(order.quality, classes.any(), classes[0])
        else:
            lanes = (
                Cat(
                    lane.valid,
                    *(between(d - lane[axis], 0, 1) for d, axis in zip(offsets, AXES, strict=True)),
                ).all()
                for lane in order.request.lanes
            )
            sample = Mux(order.quality, classes.any(), Cat(lanes).any())
        return Mux(order.write, Cat(d == 0 for d in offsets).all(), sample)
