"""VOXMEM, whole."""

from amaranth import Module, Signal
from amaranth.lib import wiring

from hdl.addresses import AddressPath
from hdl.config import Config
from hdl.counter import count
from hdl.dispatch import Dispatch
from hdl.module import MemoryModule, join_pins
from hdl.ports import core_members
from hdl.responses import ReturnPath, note_layout
from hdl.retire import Retire
from hdl.unit import EVENTS, cycle_layout
from hdl.upkeep import Upkeep


class Voxmem(wiring.Component):
    """A conflict-free voxel memory on 64 or 8 SDR SDRAMs.

    Ports
    -----
    extent: the volume's size in voxels. Change it only while `busy` is low.
    quality: fetch 32 voxels rather than 8. It is read as each request is taken.
    request: a reference point; with eight lanes in fast mode, a window's origin and the lanes' offsets.
    write: one voxel. Writes and requests take effect in the order taken, and a waiting write goes first.
    response: one for each request, in order. Voxels that were not asked for hold no meaning.
    ready: power-up is over.
    busy: a request or write has been taken and is not finished.
    counters: events since reset.
    sdram: the pins of all chips, side by side.
    """

    def __init__(self, config: Config) -> None:
        self.config = config
        super().__init__(core_members(config))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, note = self.config, note_layout(self.config)
        m.submodules.upkeep = upkeep = Upkeep(config.timing)
        m.submodules.dispatch = dispatch = Dispatch(config)
        m.submodules.address_path = path = AddressPath(config)
        m.submodules.retire = retire = Retire(config, note)
        m.submodules.return_path = back = ReturnPath(config)

        wiring.connect(m, wiring.flipped(self.request), dispatch.request)
        wiring.connect(m, wiring.flipped(self.write), dispatch.write)
        wiring.connect(m, dispatch.order, path.order)
        wiring.connect(m, retire.retired, back.retired)
        wiring.connect(m, back.response, wiring.flipped(self.response))

        order, cycle = path.placed.payload, Signal(cycle_layout(config))
        m.d.comb += [
            self.ready.eq(upkeep.ready),
            self.busy.eq(dispatch.busy | retire.busy | self.response.valid),
            dispatch.enable.eq(upkeep.ready),
            dispatch.quality.eq(self.quality),
            dispatch.retired.eq(retire.retired.valid),
            path.extent.eq(self.extent),
            cycle.slot.eq(retire.slot),
            cycle.write.eq(order.write),
            cycle.value.eq(order.value),
            retire.placed.valid.eq(path.placed.valid),
            retire.freed.eq(back.freed),
        ]
        m.d.comb += [
            retire.placed.payload[name].eq(path.spans if name == "spans" else order[name]) for name, _ in note
        ]

        modules = [MemoryModule(config) for _ in range(8)]
        units = config.chips // 8
        for index, module in enumerate(modules):
            m.submodules[f"module{index}"] = module
            m.d.comb += [
                module.upkeep.due.eq(upkeep.due),
                module.upkeep.load_mode.eq(upkeep.load_mode),
                module.upkeep.ready.eq(upkeep.ready),
                module.needed.eq(path.needed.word_select(index, units)),
                module.cycle.eq(cycle),
                module.delivered.eq(retire.delivered),
                module.current_slot.eq(retire.current_slot),
                module.take.eq(back.take),
                retire.issued[index].eq(module.issued),
            ]
            for unit, chip in enumerate(range(index * units, (index + 1) * units)):
                m.d.comb += [
                    module.addresses[unit].eq(path.addresses[chip]),
                    back.by_chip[chip].eq(module.voxels[unit]),
                ]
        join_pins(m, self.sdram, [module.sdram for module in modules])

        events = {name: [getattr(module, name) for module in modules] for name in EVENTS}
        events["conflicts"] = [path.conflict]
        events["stalls"] = [self.ready & self.request.valid & ~self.request.ready]
        for name, amounts in events.items():
            count(m, getattr(self.counters, name), name, amounts)
        return m
