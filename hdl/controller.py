"""The SDR SDRAM controller of one unit."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.layout import Layout
from hdl.ports import VOXEL_BITS, sdram_signature
from hdl.timing import Timing
from hdl.upkeep import UPKEEP

ALL_BANKS = 1 << 10


def address_layout(layout: Layout) -> data.StructLayout:
    return data.StructLayout({"column": layout.column_bits, "bank": layout.bank_bits, "row": layout.row_bits})


def access_layout(layout: Layout) -> data.StructLayout:
    return data.StructLayout({"address": address_layout(layout), "miss": 1, "write": 1, "value": VOXEL_BITS})


def timer(m: Module, name: str, *waits: tuple[Value, int]) -> Value:
    """High once each (command, clocks) has had its wait. A shift register keeps the longest for free."""
    busy = Signal(max(clocks for _, clocks in waits), name=name)
    following = busy >> 1
    for command, clocks in waits:
        following |= Mux(command, (1 << max(clocks - 1, 0)) - 1, 0)
    m.d.sync += busy.eq(following)
    return ~busy[0]


class Controller(wiring.Component):
    """Serves accesses in order, one word each, and leaves rows open. Every pin is registered.

    Upkeep goes before any access whose row has not yet been activated for it, so no ACTIVATE is wasted.

    Ports
    -----
    access: `miss` must be set if the bank's last access was to another row. It is taken as READ or WRITE
        is chosen, a clock before the pins show it.
    voxel: a read's data, CAS latency + 2 clocks after it was taken.
    reopened: a read that hit had to activate its row again.
    """

    def __init__(self, layout: Layout, timing: Timing) -> None:
        self._banks = 1 << layout.bank_bits
        self._timing = timing
        super().__init__(
            {
                "upkeep": In(UPKEEP),
                "access": In(stream.Signature(access_layout(layout))),
                "voxel": Out(VOXEL_BITS),
                "reopened": Out(1),
                "sdram": Out(sdram_signature(1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        timing, access, pins = self._timing, self.access.payload, self.sdram
        bank, column = access.address.bank, access.address.column

        open_banks = Signal(self._banks)
        activated = Signal()  # for the access in hand
        upkeep_due = Signal()
        all_closed = Signal()

        activate, read, write, precharge, precharge_all, refresh = (
            Signal(name=name)
            for name in ("activate", "read", "write", "precharge", "precharge_all", "refresh")
        )
        may_access = timer(m, "until_access", (activate, timing.t_rcd))
        may_write = timer(m, "until_write", (read, timing.read_to_write))
        may_precharge = timer(
            m, "until_precharge", (activate, timing.activate_to_precharge), (write, timing.t_wr)
        )
        may_activate = timer(
            m,
            "until_activate",
            (activate, timing.t_rrd),
            (precharge | precharge_all, timing.t_rp),
            (refresh, timing.t_rfc),
        )

        is_open = Signal()
        in_upkeep = Signal()
        starting = Signal()
        m.d.comb += [
            is_open.eq(open_banks.bit_select(bank, 1)),
            in_upkeep.eq(upkeep_due & ~activated),
            starting.eq(self.access.valid & ~upkeep_due & ~activated),
            self.access.ready.eq(
                (activated & may_access | starting & is_open & ~access.miss) & (may_write | ~access.write)
            ),
            read.eq(self.access.ready & ~access.write),
            write.eq(self.access.ready & access.write),
            precharge.eq(starting & is_open & access.miss & may_precharge),
            activate.eq(starting & ~is_open & may_activate),
            precharge_all.eq(in_upkeep & ~all_closed & may_precharge),
            refresh.eq(all_closed & may_activate),
        ]

        chosen = Cat(bank == index for index in range(self._banks))
        m.d.sync += [
            open_banks.eq(Mux(all_closed, 0, open_banks ^ Mux(activate | precharge, chosen, 0))),
            activated.eq(activate | activated & ~self.access.ready),
            upkeep_due.eq(self.upkeep.due | upkeep_due & ~refresh),
            all_closed.eq(precharge_all | all_closed & ~refresh),
            self.reopened.eq(activate & ~access.miss & ~access.write),
        ]

        # Burst length 1, sequential. A10 would ask for auto precharge, so the column steps over it.
        mode = timing.cas_latency << 4
        column_pins = Cat(column[:10], Const(0, 1), column[10:])
        value = Signal(VOXEL_BITS, reset_less=True)
        voxel = Signal(VOXEL_BITS, reset_less=True)
        address = Signal(len(pins.a), reset_less=True)
        m.d.sync += [
            pins.ras_n.eq(~(activate | precharge | precharge_all | refresh)),
            pins.cas_n.eq(~(self.access.ready | refresh)),
            pins.we_n.eq(~(write | precharge | precharge_all | refresh & self.upkeep.load_mode)),
            pins.ba.eq(Mux(in_upkeep, 0, bank)),
            address.eq(
                Mux(
                    in_upkeep,
                    mode | Mux(all_closed, 0, ALL_BANKS),
                    Mux(is_open, column_pins, access.address.row),
                )
            ),
            pins.dqm.eq((~self.upkeep.ready).replicate(2)),
            pins.dq_oe.eq(write),
            value.eq(access.value),
            voxel.eq(pins.dq_i),
        ]
        m.d.comb += [
            pins.cke.eq(1),
            pins.cs_n.eq(0),
            pins.a.eq(address),
            pins.dq_o.eq(value),
            self.voxel.eq(voxel),
        ]
        return m
