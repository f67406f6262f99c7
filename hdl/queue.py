"""A queue for a sender that counts credits."""

from amaranth import Module, Signal
from amaranth.hdl import ShapeLike
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out


class CreditedQueue(wiring.Component):
    """First in, first out, with a registered head two clocks after the push.

    The sender never has more than `2 ** depth_bits` entries outstanding, so unlike `lib.fifo` this keeps
    no level and cannot be full. Every unit has one, which makes the saving count.
    """

    def __init__(self, shape: ShapeLike, depth_bits: int) -> None:
        self._shape = shape
        self._depth_bits = depth_bits
        super().__init__(
            {"tail": In(stream.Signature(shape, always_ready=True)), "head": Out(stream.Signature(shape))}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        width = len(self.tail.payload.as_value())
        m.submodules.entries = entries = memory.Memory(shape=width, depth=1 << self._depth_bits, init=[])
        push = entries.write_port()
        pop = entries.read_port(domain="comb")
        pushed = Signal(self._depth_bits)
        popped = Signal(self._depth_bits)
        head = Signal(width, reset_less=True)

        m.d.comb += [
            push.addr.eq(pushed),
            push.data.eq(self.tail.payload),
            push.en.eq(self.tail.valid),
            pop.addr.eq(popped),
            self.head.payload.eq(head),
        ]
        with m.If(self.tail.valid):
            m.d.sync += pushed.eq(pushed + 1)
        with m.If(self.head.ready | ~self.head.valid):
            m.d.sync += [head.eq(pop.data), self.head.valid.eq(pushed != popped)]
            with m.If(pushed != popped):
                m.d.sync += popped.eq(popped + 1)
        return m
