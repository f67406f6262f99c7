"""VOXMEM behind AXI4-Stream and AXI4-Lite."""

from amaranth import ClockDomain, Module, Signal
from amaranth.lib import fifo, wiring
from amaranth.lib.wiring import In, Out

from hdl.axi_lite import AXI_LITE, Registers
from hdl.config import Config
from hdl.core import Voxmem
from hdl.intake import Intake
from hdl.ports import WRITE, request_layout, response_layout, sdram_signature

# Room for TLAST beyond `queue_depth`: more than the return path holds, so it does not slow the core.
BEYOND_QUEUE = 33
# Requests that may still be taken after the count of those in flight reaches its limit.
OVERSHOOT = 3
STREAM_NAMES = {"payload": "tdata", "valid": "tvalid", "ready": "tready"}


def axi_members(config: Config) -> dict[str, wiring.Member]:
    """Flat, with single underscores: vendor tools find an interface by its ports' names."""
    request = {"tdata": Out(request_layout(config.lanes)), "tlast": Out(1)}
    response = {"tdata": Out(response_layout(config.lanes)), "tlast": Out(1)}
    handshake = {"tvalid": Out(1), "tready": In(1)}
    interfaces = {
        "s_axis_request": wiring.Signature(request | handshake).flip(),
        "s_axis_write": wiring.Signature({"tdata": Out(WRITE)} | handshake).flip(),
        "m_axis_response": wiring.Signature(response | handshake),
        "s_axi": AXI_LITE.flip(),
        "sdram": sdram_signature(config.chips),
    }
    return {"aclk": In(1), "aresetn": In(1)} | {
        f"{prefix}_{name}": member
        for prefix, signature in interfaces.items()
        for name, member in signature.members.items()
    }


class VoxmemAxi(wiring.Component):
    """The core with its streams as AXI4-Stream and all else as AXI4-Lite registers.

    A response carries its request's TLAST, so that a DMA engine can tell where a list ends.
    """

    def __init__(self, config: Config) -> None:
        self.config = config
        super().__init__(axi_members(config))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.domains.sync = sync = ClockDomain(local=True)
        m.submodules.core = core = Voxmem(self.config)
        m.submodules.intake = intake = Intake(self.config)
        m.submodules.registers = registers = Registers(self.config)

        self._join(m, "s_axis_request", intake.request)
        self._join(m, "s_axis_write", intake.write)
        self._join(m, "m_axis_response", core.response)
        self._join(m, "s_axi", registers.bus)
        self._join(m, "sdram", core.sdram)
        wiring.connect(m, intake.core_request, core.request)
        wiring.connect(m, intake.core_write, core.write)
        wiring.connect(m, core.counters, registers.counters)

        # The intake was busy a clock before the core became so, which leaves no gap.
        was_busy = Signal()
        m.d.sync += was_busy.eq(intake.busy | core.busy)
        m.d.comb += [
            sync.clk.eq(self.aclk),
            sync.rst.eq(~self.aresetn),
            intake.quality.eq(registers.quality),
            core.quality.eq(intake.core_quality),
            core.extent.eq(registers.extent),
            registers.ready.eq(core.ready),
            registers.busy.eq(was_busy | intake.busy),
        ]

        # The core takes far longer to answer than this queue takes to show an entry.
        m.submodules.lasts = lasts = fifo.SyncFIFOBuffered(
            width=1, depth=self.config.queue_depth + BEYOND_QUEUE
        )
        m.d.comb += [
            lasts.w_en.eq(intake.request.valid & intake.request.ready),
            lasts.w_data.eq(self.s_axis_request_tlast),
            lasts.r_en.eq(core.response.valid & core.response.ready),
            self.m_axis_response_tlast.eq(lasts.r_data),
        ]
        m.d.sync += intake.room.eq(lasts.level < lasts.depth - OVERSHOOT)
        return m

    def _join(self, m: Module, prefix: str, interface: wiring.PureInterface) -> None:
        """Wire the ports that start with `prefix` straight to an inner interface."""
        for name, member in interface.signature.members.items():
            inner = getattr(interface, name)
            outer = getattr(self, f"{prefix}_{STREAM_NAMES.get(name, name)}")
            m.d.comb += outer.eq(inner) if member.flow == Out else inner.eq(outer)
