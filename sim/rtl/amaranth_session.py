"""The harness and SDRAMs for Amaranth's own simulator, which needs no tools but cannot run Verilog."""

import contextlib
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np
from amaranth import Value
from amaranth.sim import Simulator

from hdl.config import Config
from hdl.core import Voxmem
from hdl.ports import COUNTERS
from sim.commands import ACTIVATE, READ
from sim.rtl.batches import (
    PIN_WORDS,
    QUALITY_FLAG,
    WORDS_PER_CLOCK,
    Batch,
    Observed,
    log_entry,
    patience,
    response_words,
)
from sim.rtl.image import IMAGE_FILE

WAVE_FILE = "dump.vcd"


class AmaranthSession:
    """Serves plain traces only: no writes, idle clocks, back-pressure or second reset."""

    def __init__(
        self, config: Config, extent: tuple[int, int, int], folder: Path, waves: bool = False
    ) -> None:
        self._config, self._extent, self._core = config, extent, Voxmem(config)
        shape = (-1, config.chips, config.part.columns)
        self._pages = np.memmap(folder / IMAGE_FILE, ">u2", "r").reshape(shape)
        self._open_pages: dict[tuple[int, int], int] = {}
        self._returning = deque([0] * config.timing.cas_latency)
        self._batches: deque[Batch] = deque()
        self._observed: Observed | None = None

        self._simulator = Simulator(self._core)
        self._simulator.add_clock(1e-6 / config.clock_mhz)
        self._simulator.add_testbench(self._feed)
        self._exit = contextlib.ExitStack()
        if waves:
            self._exit.enter_context(self._simulator.write_vcd(str(folder / WAVE_FILE)))

    def submit(self, batch: Batch) -> None:
        self._batches.append(batch)

    def collect(self) -> Observed:
        while self._observed is None:
            self._simulator.advance()
        observed, self._observed = self._observed, None
        return observed

    def close(self) -> None:
        self._exit.close()

    def _clock_sdrams(self, context: Any) -> bytes:
        """Play the chips' part in this clock, and return the pins' log entry."""
        pins = {name: context.get(getattr(self._core.sdram, name)) for name in PIN_WORDS}
        data = 0
        for chip in range(self._config.chips):
            command = sum(
                (pins[name] >> chip & 1) << bit for bit, name in enumerate(("we_n", "cas_n", "ras_n"))
            )
            bank, address = pins["ba"] >> 2 * chip & 3, pins["a"] >> 13 * chip & 0x1FFF
            if command == ACTIVATE:
                self._open_pages[chip, bank] = address * self._config.part.banks + bank
            elif command == READ:
                column = address >> 11 << 10 | address & 0x3FF
                data |= int(self._pages[self._open_pages.get((chip, bank), 0), chip, column]) << 16 * chip
        self._returning.append(data)
        context.set(self._core.sdram.dq_i, self._returning.popleft())
        return log_entry(pins)

    async def _feed(self, context: Any) -> None:
        core, words = self._core, response_words(self._config)
        context.set(core.extent, dict(zip("xyz", self._extent, strict=True)))
        context.set(core.response.ready, 1)
        waiting = elapsed = cycles = quiet = 0
        while True:
            batch = self._batches.popleft()
            records, pins, responses = deque(batch.records), bytearray(), bytearray()
            while (records or (batch.drain and waiting > 0)) and quiet <= patience(self._config):
                quiet += 1
                context.set(core.request.valid, bool(records))
                if records:
                    point = int.from_bytes(records[0]["point"].tobytes(), "little")
                    context.set(Value.cast(core.request.payload), point | int(records[0]["operand"]) << 48)
                    context.set(core.quality, bool(records[0]["flags"] & QUALITY_FLAG))
                    if context.get(core.request.ready):
                        records.popleft()
                        waiting, quiet = waiting + 1, 0
                elapsed += bool(elapsed or waiting)
                if context.get(core.response.valid):
                    responses += context.get(Value.cast(core.response.payload)).to_bytes(2 * words, "little")
                    waiting, cycles, quiet = waiting - 1, elapsed, 0
                pins += self._clock_sdrams(context)
                await context.tick()
            status = {name: context.get(getattr(core.counters, name)) for name in COUNTERS}
            self._observed = Observed(
                np.frombuffer(responses, np.uint16).reshape(-1, words),
                np.frombuffer(pins, np.uint64).reshape(-1, WORDS_PER_CLOCK),
                status | {"cycles": cycles, "unknowns": 0, "hung": quiet > patience(self._config)},
            )
            # Hand control back to `collect` without letting a clock edge pass.
            await context.delay(0)
