"""The claims about SDRAM rules. The upkeep is proved to keep a contract, and a unit is proved under it."""

from dataclasses import replace

from amaranth import Cat, Mux, ResetSignal

from hdl.controller import address_layout
from hdl.unit import Unit, cycle_layout
from hdl.upkeep import UPKEEP, Upkeep
from sim.commands import ACTIVATE, BURST_TERMINATE, LOAD_MODE, NOP, PRECHARGE, READ, REFRESH, WRITE
from sim.rtl.rules import Gap, gaps
from tests.hdl.proofs.harness import Claim


def contract(claim, upkeep, timing):
    """What a unit may rely on, as conditions by name."""
    reset, due, load_mode, ready = ResetSignal(), upkeep.due, upkeep.load_mode, upkeep.ready
    fresh = claim.register(reset, init=1)
    serving = claim.lately(due | fresh, timing.service) & ~fresh
    needed = timing.power_up_refreshes
    refreshed = claim.count(due & ~load_mode, needed, restart=reset) == needed
    loaded = claim.flag(due & load_mode & ~reset, reset)
    was_ready = claim.register(ready & ~reset)
    return {
        "quiet after reset": ~fresh | ~(due | load_mode | ready),
        "time to serve": ~serving | ~due & (load_mode == claim.register(load_mode)) & (ready == was_ready),
        "refreshes before the mode": ~load_mode | refreshed & ~ready,
        "the mode before ready": ~ready | loaded,
        "stays ready": ~was_ready | ready,
    }


class UpkeepSchedule(Claim):
    """It keeps the contract, waits out power-up, and once ready orders a refresh exactly every interval."""

    def __init__(self, timing, built_for=None):
        self.timing, self.built_for = timing, built_for or timing
        super().__init__({})

    def state(self, m):
        m.submodules.upkeep = upkeep = Upkeep(self.built_for)
        for name, condition in contract(self, upkeep, self.timing).items():
            self.require(name, condition)
        wait, interval = self.timing.power_up, self.timing.refresh_interval
        self.require("power-up wait", self.count(1, wait) == wait, upkeep.due)
        since = self.count(1, interval, restart=upkeep.due | ~self.register(upkeep.ready))
        self.require("interval", upkeep.due == (since == interval - 1), upkeep.ready)


class SdramRules(Claim):
    """Under the contract a unit breaks no SDRAM rule, and does what is due within `service` clocks.

    Its traffic is free, and so is reset. `built_for` plants a fault: the unit is given that timing instead.
    """

    def __init__(self, config, built_for=None):
        self.config, self.built = config, replace(config)
        vars(self.built)["timing"] = built_for or config.timing
        traffic = {"needed": 1, "address": address_layout(config.addressing), "cycle": cycle_layout(config)}
        self.traffic = traffic | {"current_slot": config.slot_bits}
        super().__init__(self.traffic | dict.fromkeys(UPKEEP.members, 1))

    def issues(self, *commands, bank=None):
        pins = self.pins
        command = Mux(pins.cs_n, NOP, Cat(pins.we_n, pins.cas_n, pins.ras_n))
        in_bank = 1 if bank is None else (pins.ba == bank) | (command == PRECHARGE) & pins.a[10]
        return command.matches(*commands) & in_bank

    def state(self, m):
        m.submodules.unit = unit = Unit(self.built)
        m.d.comb += [getattr(unit, name).eq(getattr(self, name)) for name in self.traffic]
        m.d.comb += [getattr(unit.upkeep, name).eq(getattr(self, name)) for name in UPKEEP.members]
        for condition in contract(self, self, self.config.timing).values():
            self.assume(condition)
        self.assume(self.ready | ~self.needed)
        self.pins = unit.sdram

        config, part, pins = self.config, self.config.part, self.pins
        # Some makers give tRRD as two clocks, whatever the period.
        for gap in [*gaps(part, config.clock_mhz), Gap("tRRD", ACTIVATE, (ACTIVATE,), False, 2)]:
            for bank in range(part.banks) if gap.same_bank else [None]:
                too_soon = self.lately(self.issues(gap.earlier, bank=bank), gap.clocks)
                self.require(gap.name, ~too_soon, self.issues(*gap.later, bank=bank))

        upkeep = self.issues(REFRESH, LOAD_MODE)
        for bank in range(part.banks):
            is_open = self.flag(self.issues(ACTIVATE, bank=bank), self.issues(PRECHARGE, bank=bank))
            self.require("bank open", is_open, self.issues(READ, WRITE, bank=bank))
            self.require("bank closed", ~is_open, self.issues(ACTIVATE, bank=bank) | upkeep)
        self.require("bank exists", pins.ba < part.banks, self.issues(ACTIVATE, READ, WRITE))

        latency = config.timing.cas_latency
        self.require("bus contention", ~self.lately(self.issues(READ), latency + 2), pins.dq_oe)
        self.require("write data", pins.dq_oe == self.issues(WRITE))
        self.require("plain access", ~pins.a[10] & (pins.dqm == 0), self.issues(READ, WRITE))
        self.require("supported", pins.cke & ~self.issues(BURST_TERMINATE))
        self.require("mode register", (pins.a == latency << 4) & (pins.ba == 0), self.issues(LOAD_MODE))

        self.require("power-up wait", self.flag(self.due), ~self.issues(NOP))
        self.require("power-up order", self.flag(self.issues(PRECHARGE) & pins.a[10]), upkeep)
        self.require("power-up order", self.flag(self.ready), self.issues(ACTIVATE))
        for command, asked in ((REFRESH, ~self.load_mode), (LOAD_MODE, self.load_mode)):
            owed = self.flag(self.due & asked & ~ResetSignal(), self.issues(command) | ResetSignal())
            self.require("in time", self.lately(self.due, config.timing.service), owed)
