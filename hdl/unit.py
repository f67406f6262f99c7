"""One unit: an SDRAM chip's page cache, queue, controller and returned voxels."""

from amaranth import Module
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from hdl.config import Config
from hdl.controller import Controller, access_layout, address_layout
from hdl.latency import read_to_stored
from hdl.page_cache import PageCache
from hdl.ports import VOXEL_BITS, sdram_signature
from hdl.queue import CreditedQueue
from hdl.registers import delay
from hdl.upkeep import UPKEEP

EVENTS = ("hits", "misses", "reopens")


def cycle_layout(config: Config) -> data.StructLayout:
    """What all units are told of a memory cycle. Its slot names it while it is in flight."""
    return data.StructLayout({"slot": config.slot_bits, "write": 1, "value": VOXEL_BITS})


class Unit(wiring.Component):
    """Works through the memory cycles that need it, at its own pace unless in lockstep.

    Ports
    -----
    needed, address, cycle: this unit's share of a memory cycle.
    working, working_slot: the oldest cycle for which it has not yet issued READ or WRITE.
    current_slot: in lockstep, the only cycle that may be worked on.
    take_slot, voxel: what it read for a cycle, one clock after being asked.
    hits, misses, reopens: one clock high for each.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "upkeep": In(UPKEEP),
                "needed": In(1),
                "address": In(address_layout(config.addressing)),
                "cycle": In(cycle_layout(config)),
                "working": Out(1),
                "working_slot": Out(config.slot_bits),
                "current_slot": In(config.slot_bits),
                "take_slot": In(config.slot_bits),
                "voxel": Out(VOXEL_BITS),
                "sdram": Out(sdram_signature(1)),
            }
            | {name: Out(1) for name in EVENTS}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self._config
        entry = data.StructLayout({"access": access_layout(config.addressing), "slot": config.slot_bits})
        m.submodules.page_cache = cache = PageCache(config.addressing)
        m.submodules.queue = queue = CreditedQueue(entry, config.slot_bits)
        m.submodules.controller = controller = Controller(config.addressing, config.timing)
        m.submodules.returned = returned = memory.Memory(
            shape=VOXEL_BITS, depth=1 << config.slot_bits, init=[]
        )
        wiring.connect(m, wiring.flipped(self.upkeep), controller.upkeep)
        wiring.connect(m, wiring.flipped(self.sdram), controller.sdram)

        tail, head = queue.tail.payload, queue.head.payload
        cycle = delay(m, self.cycle, "checked_cycle")
        m.d.comb += [
            cache.valid.eq(self.needed),
            cache.address.eq(self.address),
            queue.tail.valid.eq(delay(m, self.needed, "checked", reset=True)),
            tail.slot.eq(cycle.slot),
            tail.access.address.eq(delay(m, self.address, "checked_address")),
            tail.access.miss.eq(cache.miss),
            tail.access.write.eq(cycle.write),
            tail.access.value.eq(cycle.value),
            self.hits.eq(queue.tail.valid & ~cycle.write & ~cache.miss),
            self.misses.eq(queue.tail.valid & ~cycle.write & cache.miss),
            self.reopens.eq(controller.reopened),
        ]

        its_turn = head.slot == self.current_slot if config.lockstep else 1
        m.d.comb += [
            controller.access.valid.eq(queue.head.valid & its_turn),
            controller.access.payload.eq(head.access),
            queue.head.ready.eq(controller.access.ready),
            self.working.eq(queue.head.valid),
            self.working_slot.eq(head.slot),
        ]

        store = returned.write_port()
        take = returned.read_port(domain="comb")
        flight = read_to_stored(config) - 1
        m.d.comb += [
            store.en.eq(delay(m, controller.access.ready, "arriving", flight)),
            store.addr.eq(delay(m, head.slot, "arriving_slot", flight)),
            store.data.eq(controller.voxel),
            take.addr.eq(self.take_slot),
            self.voxel.eq(delay(m, take.data, "taken")),
        ]
        return m
