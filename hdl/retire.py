"""Keeps the memory cycles in order while the units run ahead of one another."""

from amaranth import Cat, Module, Signal
from amaranth.hdl import ShapeLike
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.config import Config
from hdl.latency import DISPATCH_TO_HEAD, read_to_retire
from hdl.registers import delay

# A cycle is placed 3 clocks after its dispatch, and counted in `slot` one later.
PLACED_TO_HEAD = DISPATCH_TO_HEAD - 4
RESPONSE_BUFFER_BITS = 4


class Retire(wiring.Component):
    """Retires the oldest cycle once every module has issued it and the response buffer has room.

    Parameters
    ----------
    note: what the return path needs to know of each cycle.

    Ports
    -----
    placed, slot: a new cycle's note, and the slot that it gets.
    delivered, issued, current_slot: see `MemoryModule`.
    retired: a cycle's note, one clock after it was retired.
    freed: an entry has left the response buffer.
    busy: some retired cycle has not left it yet.
    """

    def __init__(self, config: Config, note: ShapeLike) -> None:
        self._config = config
        notes = stream.Signature(note, always_ready=True)
        super().__init__(
            {
                "placed": In(notes),
                "slot": Out(config.slot_bits),
                "delivered": Out(config.slot_bits + 1),
                "issued": In(config.slot_bits + 1).array(8),
                "current_slot": Out(config.slot_bits),
                "retired": Out(notes),
                "freed": In(1),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self._config
        width = len(self.placed.payload.as_value())
        m.submodules.notes = notes = memory.Memory(shape=width, depth=1 << config.slot_bits, init=[])
        store = notes.write_port()
        recall = notes.read_port(domain="comb")
        placed_count = Signal(config.slot_bits + 1)
        retired_count = Signal(config.slot_bits + 1)
        buffered = Signal(RESPONSE_BUFFER_BITS + 1)
        retire = Signal()

        issued = [
            delay(m, count, f"issued_by_module{index}", read_to_retire(config) - 2, reset=True)
            for index, count in enumerate(self.issued)
        ]
        # `buffered` runs a clock behind, so the limit leaves one entry spare.
        has_room = buffered < (1 << RESPONSE_BUFFER_BITS) - 1
        m.d.comb += [
            retire.eq(Cat(count != retired_count for count in issued).all() & has_room),
            self.slot.eq(placed_count),
            self.delivered.eq(delay(m, placed_count, "delivered_count", PLACED_TO_HEAD, reset=True)),
            self.current_slot.eq(retired_count),
            self.busy.eq(buffered != 0),
            store.en.eq(self.placed.valid),
            store.addr.eq(placed_count),
            store.data.eq(self.placed.payload),
            recall.addr.eq(retired_count),
            self.retired.payload.eq(delay(m, recall.data, "retired_note")),
        ]
        m.d.sync += [self.retired.valid.eq(retire), buffered.eq(buffered + self.retired.valid - self.freed)]
        with m.If(self.placed.valid):
            m.d.sync += placed_count.eq(placed_count + 1)
        with m.If(retire):
            m.d.sync += retired_count.eq(retired_count + 1)
        return m
