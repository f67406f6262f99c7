"""The registers behind AXI4-Lite."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from hdl.config import Config
from hdl.ports import COUNTER_BITS, COUNTERS, POINT
from hdl.register_map import ADDRESS_BITS, WORD_BITS, register_map

OKAY, SLVERR = 0b00, 0b10

AXI_LITE = wiring.Signature(
    {
        "awaddr": Out(ADDRESS_BITS),
        "awprot": Out(3),
        "awvalid": Out(1),
        "awready": In(1),
        "wdata": Out(WORD_BITS),
        "wstrb": Out(WORD_BITS // 8),
        "wvalid": Out(1),
        "wready": In(1),
        "bresp": In(2),
        "bvalid": In(1),
        "bready": Out(1),
        "araddr": Out(ADDRESS_BITS),
        "arprot": Out(3),
        "arvalid": Out(1),
        "arready": In(1),
        "rdata": In(WORD_BITS),
        "rresp": In(2),
        "rvalid": In(1),
        "rready": Out(1),
    }
)


class Registers(wiring.Component):
    """Serves `register_map`, one read and one write at a time. Every bus output is a register.

    An access that the map does not allow answers SLVERR and changes nothing.

    Ports
    -----
    extent, quality: the settings.
    ready, busy, counters: what the other registers show.
    """

    def __init__(self, config: Config) -> None:
        self._map = register_map(config)
        super().__init__(
            {
                "bus": In(AXI_LITE),
                "extent": Out(POINT),
                "quality": Out(1),
                "ready": In(1),
                "busy": In(1),
                "counters": In(wiring.Signature({name: Out(COUNTER_BITS) for name in COUNTERS})),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        settings = {
            register.name: Signal(register.accepts, name=register.name, init=register.reset)
            for register in self._map
            if register.accepts
        }
        m.d.comb += self.quality.eq(settings["mode"])
        m.d.comb += [self.extent[axis].eq(settings[f"extent_{axis}"]) for axis in "xyz"]
        self._serve_writes(m, settings)
        self._serve_reads(m, settings)
        return m

    def _serve_writes(self, m: Module, settings: dict[str, Signal]) -> None:
        bus = self.bus
        word = Signal(ADDRESS_BITS - 2, reset_less=True)
        value = Signal(WORD_BITS, reset_less=True)
        strobes = Signal(len(bus.wstrb), reset_less=True)
        checking = Signal()
        storing = Signal()

        idle = ~(bus.awready | checking | storing | bus.bvalid)
        m.d.comb += bus.wready.eq(bus.awready)
        m.d.sync += [
            bus.awready.eq(idle & bus.awvalid & bus.wvalid),
            checking.eq(bus.awready),
            storing.eq(checking),
            bus.bvalid.eq(storing | bus.bvalid & ~bus.bready),
        ]
        with m.If(bus.awready):
            m.d.sync += [word.eq(bus.awaddr[2:]), value.eq(bus.wdata), strobes.eq(bus.wstrb)]
        with m.If(storing):
            m.d.sync += bus.bresp.eq(SLVERR)

        for name, offset, _, _, accepts in self._map:
            if not accepts:
                continue
            widened = Cat(settings[name], Const(0, WORD_BITS))
            merged = Cat(
                Mux(strobe, value.word_select(byte, 8), widened.word_select(byte, 8))
                for byte, strobe in enumerate(strobes)
            )
            # Only the low bits are compared, for a short carry chain. A range from 0 fills them.
            low, high = merged[: len(settings[name])], merged[len(settings[name]) :]
            in_range = ~high.any() & ((low != 0) & (low <= accepts[-1]) if accepts[0] else 1)
            allowed = Signal(name=f"{name}_allowed")
            m.d.sync += allowed.eq(checking & (word == offset // 4) & in_range)
            with m.If(allowed & (~self.busy if name.startswith("extent") else 1)):
                m.d.sync += [settings[name].eq(low), bus.bresp.eq(OKAY)]

    def _serve_reads(self, m: Module, settings: dict[str, Signal]) -> None:
        bus = self.bus
        word = Signal(ADDRESS_BITS - 2, reset_less=True)
        reading = Signal()
        m.d.sync += [
            bus.arready.eq(bus.arvalid & ~(bus.arready | reading | bus.rvalid)),
            reading.eq(bus.arready),
            bus.rvalid.eq(reading | bus.rvalid & ~bus.rready),
        ]
        with m.If(bus.arready):
            m.d.sync += word.eq(bus.araddr[2:])

        shown: dict[str, Value] = {"status": Cat(self.ready, self.busy), **settings}
        on_reading = {}
        for name in COUNTERS:
            counter = getattr(self.counters, name)
            high = Signal(COUNTER_BITS - WORD_BITS, name=f"{name}_high")
            shown |= {f"{name}_low": counter[:WORD_BITS], f"{name}_high": high}
            on_reading[f"{name}_low"] = high.eq(counter[WORD_BITS:])

        with m.If(reading), m.Switch(word):
            for register in self._map:
                with m.Case(register.offset // 4):
                    m.d.sync += [bus.rdata.eq(shown.get(register.name, register.reset)), bus.rresp.eq(OKAY)]
                    m.d.sync += on_reading.get(register.name, [])
            with m.Default():
                m.d.sync += [bus.rdata.eq(0), bus.rresp.eq(SLVERR)]
