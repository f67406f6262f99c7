"""The claims about handshakes."""

from amaranth import Cat, ResetSignal, Signal, Value

from hdl.axi_lite import Registers
from hdl.core import Voxmem
from hdl.intake import Intake
from hdl.responses import ReturnPath
from hdl.verilog import ports_of
from tests.hdl.proofs.harness import Claim


class Handshakes(Claim):
    """Every input of the design is free. `deaf` plants a fault: the design takes that `ready` to be high."""

    def __init__(self, design, deaf=None):
        self.design, self.deaf = design, deaf
        self.inputs = [port for port in ports_of(design) if port.is_input]
        super().__init__({port.name: len(port.signal) for port in self.inputs})

    def state(self, m):
        m.submodules.design = self.design
        for name, _, signal in self.inputs:
            m.d.comb += signal.eq(1 if name == self.deaf else getattr(self, name))

    def steady(self, valid, ready, *payload):
        """What is offered stays offered, unchanged, until it is taken or there is a reset."""
        payload = Cat(map(Value.cast, payload))
        waited = self.register(valid & ~ready & ~ResetSignal())
        return ~waited | valid & (payload == self.register(payload))

    def balance(self, up, down, limit):
        """Events `up` less events `down`, since reset."""
        level = Signal(range(limit + 2))
        self.m.d.sync += level.eq(level + up - down)
        self.require("bounded", level <= limit)
        return level


class CoreHandshakes(Handshakes):
    def __init__(self, config):
        super().__init__(Voxmem(config))

    def state(self, m):
        super().state(m)
        core = self.design
        self.require("steady", self.steady(core.response.valid, self.response__ready, core.response.payload))
        self.require("not before power-up", core.ready, core.request.ready | core.write.ready)
        self.require("a write goes first", ~core.request.ready, core.write.valid)
        self.require("busy", core.busy, core.response.valid)


class ResponseHandshake(Handshakes):
    """The return path alone, which is small enough to take at 64 chips."""

    def __init__(self, config, deaf=None):
        super().__init__(ReturnPath(config), deaf)

    def state(self, m):
        super().state(m)
        response = self.design.response
        self.require("steady", self.steady(response.valid, self.response__ready, response.payload))


class IntakeHandshakes(Handshakes):
    """Nothing is lost or repeated on the way from the AXI streams to the core."""

    def __init__(self, config, deaf=None):
        super().__init__(Intake(config), deaf)

    def state(self, m):
        super().state(m)
        intake = self.design
        request, write = intake.core_request, intake.core_write
        request_ready, write_ready = self.core_request__ready, self.core_write__ready
        self.require(
            "steady", self.steady(request.valid, request_ready, request.payload, intake.core_quality)
        )
        self.require("steady", self.steady(write.valid, write_ready, write.payload))
        self.require("one at a time", ~(request.valid & write.valid))

        takes = [stream.valid & stream.ready for stream in (intake.write, intake.request)]
        gives = request.valid & request_ready | write.valid & write_ready
        level = self.balance(takes[0] + takes[1], gives, 4)
        self.require("offered exactly while held", (request.valid | write.valid) == (level != 0))
        self.require("busy", intake.busy == (level != 0))


class RegisterHandshakes(Handshakes):
    """Each AXI4-Lite access gets one answer, which comes after it and stays until it is taken."""

    def __init__(self, config, deaf=None):
        super().__init__(Registers(config), deaf)

    def state(self, m):
        super().state(m)
        bus = self.design.bus
        self.assume(self.steady(bus.awvalid, bus.awready, bus.awaddr))
        self.assume(self.steady(bus.wvalid, bus.wready, bus.wdata))
        self.assume(self.steady(bus.arvalid, bus.arready, bus.araddr))
        self.require("steady", self.steady(bus.bvalid, self.bus__bready, bus.bresp))
        self.require("steady", self.steady(bus.rvalid, self.bus__rready, bus.rresp, bus.rdata))
        for asked, valid, ready in [
            (bus.awvalid & bus.awready, bus.bvalid, self.bus__bready),
            (bus.wvalid & bus.wready, bus.bvalid, self.bus__bready),
            (bus.arvalid & bus.arready, bus.rvalid, self.bus__rready),
        ]:
            owed = self.balance(asked, valid & ready, 1)
            self.require("asked first", owed == 1, valid)
            self.require("answered", valid | self.lately(asked, 4), owed)
