"""Turns requests and writes into memory cycles."""

from amaranth import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.config import Config
from hdl.ports import VOXEL_BITS, WRITE, request_layout


def order_layout(config: Config) -> data.StructLayout:
    """`voxel_class` (S, VX, VY, VZ) stays 0 where one memory cycle fetches the whole window."""
    return data.StructLayout(
        {
            "request": request_layout(config.lanes),
            "quality": 1,
            "voxel_class": 2,
            "write": 1,
            "value": VOXEL_BITS,
        }
    )


class Dispatch(wiring.Component):
    """Starts one memory cycle a clock while fewer than `queue_depth` are in flight. Writes go first.

    Nothing after this stage can stall a cycle on its way to the queues.

    Ports
    -----
    enable: power-up is over.
    retired: one clock high for each cycle that has left the queues.
    order: the cycle that was started in the previous clock.
    busy: some cycle is in flight.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "enable": In(1),
                "quality": In(1),
                "request": In(stream.Signature(request_layout(config.lanes))),
                "write": In(stream.Signature(WRITE)),
                "retired": In(1),
                "order": Out(stream.Signature(order_layout(config), always_ready=True)),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, order = self._config, self.order.payload
        in_flight = Signal(range(config.queue_depth + 1))
        classes_left = Signal()
        start = Signal()
        has_credit = in_flight != config.queue_depth

        if not config.whole_window:
            with m.If(start & classes_left):
                m.d.sync += [
                    order.voxel_class.eq(order.voxel_class + 1),
                    classes_left.eq(order.voxel_class != 2),
                ]
            with m.Elif(start):
                m.d.sync += [order.voxel_class.eq(0), classes_left.eq(self.quality & ~self.write.valid)]

        m.d.comb += [
            self.write.ready.eq(self.enable & has_credit & ~classes_left),
            self.request.ready.eq(self.write.ready & ~self.write.valid),
            start.eq(self.enable & has_credit & (classes_left | self.write.valid | self.request.valid)),
            self.busy.eq((in_flight != 0) | classes_left),
        ]
        m.d.sync += self.order.valid.eq(start)
        with m.If(start & ~self.retired):
            m.d.sync += in_flight.eq(in_flight + 1)
        with m.Elif(~start & self.retired):
            m.d.sync += in_flight.eq(in_flight - 1)

        with m.If(~classes_left):
            m.d.sync += [
                order.request.eq(self.request.payload),
                order.quality.eq(self.quality & ~self.write.valid),
                order.write.eq(self.write.valid),
                order.value.eq(self.write.payload.value),
            ]
            with m.If(self.write.valid):
                m.d.sync += order.request.point.eq(self.write.payload.point)
        return m
