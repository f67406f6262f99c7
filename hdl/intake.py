"""The register stage between the AXI streams and the core."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.config import Config
from hdl.ports import WRITE, request_layout


class Intake(wiring.Component):
    """Takes a request and a write a clock, with no combinational path from input to output, as AXI asks.

    Both streams share one skid buffer, so that a write cannot pass a request that was taken before it.
    Of two that are taken together, the write goes first.

    Ports
    -----
    room: a request may be taken in the next clock.
    request, quality, write: from the bus.
    core_request, core_quality, core_write: the same, a clock or more later.
    busy: something is held.
    """

    def __init__(self, config: Config) -> None:
        requests, writes = stream.Signature(request_layout(config.lanes)), stream.Signature(WRITE)
        super().__init__(
            {
                "room": In(1),
                "request": In(requests),
                "quality": In(1),
                "write": In(writes),
                "core_request": Out(requests),
                "core_quality": Out(1),
                "core_write": Out(writes),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        flags = data.StructLayout({"request": 1, "write": 1})
        offered = Cat(self.request.payload, self.quality, self.write.payload)
        taken = Signal(flags)
        skidded = Signal(flags)
        held = Signal(flags)
        skidded_payload = Signal(len(offered), reset_less=True)
        held_payload = Signal(len(offered), reset_less=True)
        advance = Signal()

        skidding = skidded.as_value().any()
        m.d.comb += [
            taken.request.eq(self.request.valid & self.request.ready),
            taken.write.eq(self.write.valid & self.write.ready),
            self.core_write.valid.eq(held.write),
            self.core_request.valid.eq(held.request & ~held.write),
            Cat(self.core_request.payload, self.core_quality, self.core_write.payload).eq(held_payload),
            advance.eq(
                Mux(
                    held.write, self.core_write.ready & ~held.request, self.core_request.ready | ~held.request
                )
            ),
            self.busy.eq(held.as_value().any()),
        ]

        waiting = skidded.as_value() | taken.as_value()
        accepting = advance | ~waiting.any()
        m.d.sync += [
            skidded.eq(Mux(advance, 0, waiting)),
            self.write.ready.eq(accepting),
            self.request.ready.eq(accepting & self.room),
        ]
        with m.If(~skidding):
            m.d.sync += skidded_payload.eq(offered)
        with m.If(advance):
            m.d.sync += [held.eq(waiting), held_payload.eq(Mux(skidding, skidded_payload, offered))]
        with m.Elif(self.core_write.ready):
            m.d.sync += held.write.eq(0)
        return m
