"""The one schedule of power-up and refresh that all units follow."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from hdl.timing import Timing

UPKEEP = wiring.Signature({"due": Out(1), "load_mode": Out(1), "ready": Out(1)})


class Upkeep(wiring.Component):
    """Waits out power-up, orders its refreshes and the mode register, then a refresh every interval.

    Only the first reset waits. A later one may find rows open, which must close within tRAS maximum,
    and so it also keeps the volume.

    Ports
    -----
    due: high for one clock when every unit must close its banks and refresh.
    load_mode: while high, `due` asks for the mode register instead.
    ready: power-up is over.
    """

    def __init__(self, timing: Timing) -> None:
        self._timing = timing
        super().__init__(UPKEEP)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        timing = self._timing
        mode_step = timing.power_up_refreshes + 1

        powered = Signal(reset_less=True)
        step = Signal(range(mode_step + 2))
        # Counts down to -1, so that the sign bit marks the end without a comparison.
        remaining = Signal(range(-1, max(timing.power_up, timing.refresh_interval)), init=-1)
        wait = Signal.like(remaining)
        m.d.comb += wait.eq(timing.service - 2)

        m.d.sync += [self.due.eq(0), remaining.eq(Mux(remaining[-1], wait, remaining - 1))]
        with m.If(step > mode_step):
            m.d.comb += wait.eq(timing.refresh_interval - 2)
        with m.Elif((step == 0) & ~powered):
            m.d.comb += wait.eq(max(timing.power_up, timing.service) - 2)

        with m.If(remaining[-1]):
            with m.If(step > mode_step):
                m.d.sync += [self.due.eq(self.ready), self.load_mode.eq(0), self.ready.eq(1), powered.eq(1)]
            with m.Else():
                m.d.sync += [self.due.eq(step != 0), self.load_mode.eq(step == mode_step), step.eq(step + 1)]
        return m
