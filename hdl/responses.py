"""The return path: from the units' voxels to the response stream."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.addresses import SPANS
from hdl.config import Config
from hdl.crossbar import STAGES, Crossbar
from hdl.gather import CLASS_OF_VOXELS, Gather
from hdl.latency import retire_to_take
from hdl.ports import VOXEL_BITS, request_layout, response_layout
from hdl.queue import CreditedQueue
from hdl.registers import delay
from hdl.retire import RESPONSE_BUFFER_BITS
from hdl.window import INNER, OUTER, SAMPLE_POSITIONS, WINDOW_POSITIONS
from hdl.zeta import clamped_residue, inside

CORNERS = [(x, y, z) for z in range(2) for y in range(2) for x in range(2)]


def note_layout(config: Config) -> data.StructLayout:
    """What the return path must know of a memory cycle."""
    common = {"spans": SPANS, "write": 1}
    if config.lanes > 1:
        return data.StructLayout(common | {"request": request_layout(config.lanes)})
    return data.StructLayout(common if config.whole_window else common | {"quality": 1, "voxel_class": 2})


class ReturnPath(wiring.Component):
    """Takes each retired cycle's voxels through the crossbar into a buffer, where back-pressure ends.

    Ports
    -----
    retired: the cycles, in order.
    take, by_chip: asks the modules for a cycle's voxels, which come one clock later.
    freed: a cycle has left the buffer.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "retired": In(stream.Signature(note_layout(config), always_ready=True)),
                "take": Out(1),
                "by_chip": In(VOXEL_BITS).array(config.chips),
                "response": Out(stream.Signature(response_layout(config.lanes))),
                "freed": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self._config
        wait = retire_to_take(config) - 1
        m.d.comb += self.take.eq(delay(m, self.retired.valid, "taking", wait, reset=True))
        taken = delay(m, self.retired.payload, "taken", wait)
        crossed = delay(m, taken, "crossed", 1 + STAGES)

        whole = WINDOW_POSITIONS if config.lanes > 1 else SAMPLE_POSITIONS
        m.submodules.crossbar = crossbar = Crossbar(
            config.addressing, whole if config.whole_window else CORNERS
        )
        m.d.comb += [line.eq(voxel) for line, voxel in zip(crossbar.by_chip, self.by_chip, strict=True)]
        for axis, span in enumerate(taken.spans):
            residues = [clamped_residue(span, position) for position in range(4)]
            if not config.whole_window:
                outer = taken.voxel_class == axis + 1
                residues = [
                    Mux(outer, residues[far], residues[near]) for near, far in zip(INNER, OUTER, strict=True)
                ]
            m.d.sync += [
                port.eq(residue) for port, residue in zip(crossbar.residues[axis], residues, strict=True)
            ]

        fetched = Signal(response_layout(config.lanes) if config.whole_window else CLASS_OF_VOXELS)
        m.d.comb += fetched.voxels.eq(crossbar.by_position)
        sink = wiring.flipped(self.response)
        if config.lanes > 1:
            m.d.comb += fetched.request.eq(crossed.request)
        if not config.whole_window:
            m.submodules.gather = gather = Gather()
            wiring.connect(m, gather.response, wiring.flipped(self.response))
            sink = gather.classes
            in_volume = Cat(inside(span, position) for span in crossed.spans for position in OUTER)
            m.d.comb += [
                fetched.voxel_class.eq(crossed.voxel_class),
                fetched.in_volume.eq(in_volume.word_select((crossed.voxel_class - 1)[:2], 2)),
                fetched.last.eq(~crossed.quality | (crossed.voxel_class == 3)),
            ]

        entry = data.StructLayout({"fetched": fetched.shape(), "write": 1})
        m.submodules.buffer = buffer = CreditedQueue(entry, RESPONSE_BUFFER_BITS)
        # A write has no response; it passes through only to keep the count of free entries simple.
        is_write = buffer.head.payload.write
        m.d.comb += [
            buffer.tail.valid.eq(delay(m, self.take, "crossing", 1 + STAGES, reset=True)),
            buffer.tail.payload.eq(Cat(fetched, crossed.write)),
            sink.valid.eq(buffer.head.valid & ~is_write),
            sink.payload.eq(buffer.head.payload.fetched),
            buffer.head.ready.eq(sink.ready | is_write),
        ]
        m.d.sync += self.freed.eq(buffer.head.valid & buffer.head.ready)
        return m
