"""One of the eight modules: the units that share the low bit of x, y and z."""

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from hdl.config import Config
from hdl.controller import address_layout
from hdl.counter import total
from hdl.ports import VOXEL_BITS, sdram_signature
from hdl.registers import delay
from hdl.unit import EVENTS, Unit, cycle_layout
from hdl.upkeep import UPKEEP


def join_pins(m: Module, whole: wiring.PureInterface, parts: list[wiring.PureInterface]) -> None:
    """Lay the SDRAM pins of `parts` side by side in `whole`."""
    for name, member in whole.signature.members.items():
        wide, narrow = getattr(whole, name), Cat(getattr(part, name) for part in parts)
        m.d.comb += wide.eq(narrow) if member.flow == Out else narrow.eq(wide)


class MemoryModule(wiring.Component):
    """Eight units, or one on an eight-chip memory.

    Each module finds out for itself how far its units have come, so that no one-clock loop spans the die.
    Counts of cycles have one bit more than a slot, to tell a full queue from an empty one.

    Ports
    -----
    needed, addresses, cycle: a memory cycle, for each unit.
    delivered: how many cycles have had time to reach the heads of the queues.
    issued: how many of them all units here have issued.
    current_slot: in lockstep, the only cycle that may be worked on.
    take, voxels: each pulse brings the next cycle's voxels, one clock later.
    hits, misses, reopens: how many happened in a clock.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        self._units = units = config.chips // 8
        super().__init__(
            {
                "upkeep": In(UPKEEP),
                "needed": In(units),
                "addresses": In(address_layout(config.addressing)).array(units),
                "cycle": In(cycle_layout(config)),
                "delivered": In(config.slot_bits + 1),
                "issued": Out(config.slot_bits + 1),
                "current_slot": In(config.slot_bits),
                "take": In(1),
                "voxels": Out(VOXEL_BITS).array(units),
                "sdram": Out(sdram_signature(units)),
            }
            | {name: Out(range(units + 1)) for name in EVENTS}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        units = [Unit(self._config) for _ in range(self._units)]
        take_slot = Signal(self._config.slot_bits)
        needed = delay(m, self.needed, "unit_needed", reset=True)
        cycle = delay(m, self.cycle, "unit_cycle")

        for index, unit in enumerate(units):
            m.submodules[f"unit{index}"] = unit
            wiring.connect(m, wiring.flipped(self.upkeep), unit.upkeep)
            m.d.comb += [
                unit.needed.eq(needed[index]),
                unit.address.eq(delay(m, self.addresses[index], f"unit{index}_address")),
                unit.cycle.eq(cycle),
                unit.current_slot.eq(self.current_slot),
                unit.take_slot.eq(take_slot),
                self.voxels[index].eq(unit.voxel),
            ]
        join_pins(m, self.sdram, [unit.sdram for unit in units])

        waiting = Cat(unit.working & (unit.working_slot == self.issued[:-1]) for unit in units)
        with m.If((self.issued != self.delivered) & ~waiting.any()):
            m.d.sync += self.issued.eq(self.issued + 1)
        with m.If(self.take):
            m.d.sync += take_slot.eq(take_slot + 1)
        for name in EVENTS:
            m.d.sync += getattr(self, name).eq(total([getattr(unit, name) for unit in units]))
        return m
