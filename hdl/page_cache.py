"""The tags that say which row each bank of a unit holds open."""

from amaranth import Module, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from hdl.controller import address_layout
from hdl.layout import Layout


class PageCache(wiring.Component):
    """A tag and a valid bit for each bank; the data is the SDRAM's own open row.

    It stands before the unit's queue, so the comparison is off the controller's critical path.

    Ports
    -----
    valid, address: an access, which becomes its bank's tag.
    miss: one clock later, whether the bank's previous access was to another row, or there was none.
    """

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        super().__init__({"valid": In(1), "address": In(address_layout(layout)), "miss": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        banks, bank, row = 1 << self._layout.bank_bits, self.address.bank, self.address.row
        m.submodules.tags = tags = memory.Memory(shape=len(row), depth=max(banks, 2), init=[])
        look_up = tags.read_port(domain="comb")
        update = tags.write_port()
        tagged = Signal(banks)

        m.d.comb += [
            look_up.addr.eq(bank),
            update.addr.eq(bank),
            update.data.eq(row),
            update.en.eq(self.valid),
        ]
        m.d.sync += self.miss.eq(~tagged.bit_select(bank, 1) | (look_up.data != row))
        with m.If(self.valid):
            m.d.sync += tagged.eq(tagged | 1 << bank)
        return m
