"""The cycle model of one memory, fed a chunk at a time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hdl import latency
from hdl.config import Config
from hdl.layout import CHIP_BITS, show_shape
from hdl.window import SAMPLE_POSITIONS, WINDOW_POSITIONS
from raycast.errors import InputError
from raycast.settings import Mode
from raycast.trace import Points
from sim.counts import Counts
from sim.model import recurrence as rec
from sim.requests import Requests
from sim.tables import key_tables

LOGGED_CLOCKS = 2048
LATENCY_BINS = 4096


@dataclass(frozen=True, eq=False)
class Profile:
    """What the model knows beyond the counts.

    clocks: where the cycles went; the values add up to them. A clock in which nothing retires is charged
        to lockstep or the queue limit if it would be lost with every page open too, and otherwise to
        whatever held up the slowest unit.
    latencies: how many requests took each number of clocks; the last entry holds all longer ones.
    commands: rows of (clock, chip, command) for the first `LOGGED_CLOCKS`, numbered as in `sim.commands`.
    """

    clocks: dict[str, int]
    reads_per_chip: NDArray[np.int64]
    misses_per_chip: NDArray[np.int64]
    latencies: NDArray[np.int64]
    commands: NDArray[np.int64]


def check_points(points: Points, extent: tuple[int, int, int]) -> None:
    # One pass over a flat array settles most chunks; a maximum down each column is far slower.
    if len(points) and points.max() >= min(extent):
        for axis, side in enumerate(extent):
            if points[:, axis].max() >= side:
                culprit = ", ".join(map(str, points[points[:, axis].argmax()]))
                raise InputError(f"position {culprit} is outside the extent {show_shape(extent)}")


def _window_chips(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """-1 for the chips that hold a sample's 32 voxels, and 0 for the rest, for each origin modulo 4."""
    x, y, z = (np.array(WINDOW_POSITIONS)[:, None] + SAMPLE_POSITIONS).transpose(2, 0, 1) % 4
    needed = np.zeros((len(WINDOW_POSITIONS), rec.CHIPS), np.int64)
    np.put_along_axis(needed, keys[0, x] ^ keys[1, y] ^ keys[2, z], -1, axis=1)
    return needed


class MemoryModel:
    """A memory just after power-up, whose requests come without gaps and whose responses never wait."""

    def __init__(self, config: Config, extent: tuple[int, int, int], mode: Mode) -> None:
        config.check_extent(extent)
        timing, layout = config.timing, config.addressing
        self._config, self._extent, self._requests = (
            config,
            (int(extent[0]), int(extent[1]), int(extent[2])),
            0,
        )
        keys = key_tables(layout)
        self._pages = keys >> (CHIP_BITS + layout.column_bits) << CHIP_BITS | keys & ((1 << CHIP_BITS) - 1)

        bits = np.array([1 << x + 4 * y + 16 * z for x, y, z in SAMPLE_POSITIONS[: mode.voxels]], np.int64)
        self._cycle_bits = bits.reshape(1 if config.whole_window else len(bits) // 8, -1).sum(axis=1)
        wide = config.whole_window and mode == Mode.QUALITY
        self._window_chips = _window_chips(keys) if wide else np.empty((0, rec.CHIPS), np.int64)
        self._design = rec.Design(
            t_rcd=timing.t_rcd,
            t_rp=timing.t_rp,
            t_rrd=timing.t_rrd,
            t_rfc=timing.t_rfc,
            activate_to_precharge=timing.activate_to_precharge,
            refresh_interval=timing.refresh_interval,
            banks=config.part.banks,
            queue_depth=config.queue_depth,
            lockstep=int(config.lockstep),
            read_to_retire=latency.read_to_retire(config),
            retire_to_response=latency.retire_to_response(config),
            log_until=LOGGED_CLOCKS,
        )
        self._state = state = rec.State(
            units=np.zeros((rec.REOPENS + 1, config.chips), np.int64),
            tags=np.full(config.part.banks << CHIP_BITS, rec.NO_PAGE),
            open_pages=np.full(config.part.banks << CHIP_BITS, rec.NO_PAGE),
            retire_ring=np.full(rec.RING, -latency.RETIRE_TO_CREDIT),
            totals=np.zeros(rec.REFRESH_WAIT + 1, np.int64),
            latencies=np.zeros(LATENCY_BINS, np.int64),
            log=np.zeros(LOGGED_CLOCKS * config.chips, np.int64),
        )
        state.units[rec.REFRESH_DUE] = timing.refresh_interval + latency.REFRESH_PHASE
        state.totals[rec.LAST_DISPATCH] = -1
        # As if a cycle had retired just ahead of the first one's earliest time, so that filling is no wait.
        before_first = latency.DISPATCH_TO_HEAD + self._design.read_to_retire - 1
        state.totals[rec.LAST_RETIRE] = before_first - self._design.read_to_retire * config.lockstep

    def feed(self, requests: Requests) -> NDArray[np.uint8]:
        """Serve `requests` and return the page misses of each."""
        check_points(requests.samples, self._extent)
        misses = np.empty(len(requests), np.uint8)
        cycle_bits = np.full(1, -1) if len(requests.lanes) else self._cycle_bits
        rec.advance(
            self._design,
            self._state,
            self._pages,
            self._extent,
            cycle_bits,
            self._window_chips,
            requests.points,
            requests.lanes,
            misses,
        )
        self._requests += len(requests)
        return misses

    def counts(self) -> Counts:
        """The counts if the trace ended here."""
        totals, requests = self._state.totals.tolist(), self._requests
        reads, misses, reopens = self._state.units[[rec.READS, rec.MISSES, rec.REOPENS]].sum(axis=1).tolist()
        return Counts(
            requests=requests,
            cycles=totals[rec.LAST_RETIRE] + self._design.retire_to_response + 1 if requests else 0,
            stalls=totals[rec.LAST_ACCEPT] + 1 - requests if requests else 0,
            voxel_reads=reads,
            page_hits=reads - misses,
            page_misses=misses,
            refresh_reopens=reopens,
            activates=misses + reopens,
            # A request is one window, or one class of it, and no two voxels of that share a unit.
            conflicts=0,
        )

    def profile(self) -> Profile:
        state = rec.State(*(array.copy() for array in self._state))
        cycles, totals = self.counts().cycles, state.totals.tolist()
        # A unit's refreshes are worked out when it is next needed, so idle ones are behind.
        for chip in range(self._config.chips):
            while state.units[rec.REFRESH_DUE, chip] < min(cycles, LOGGED_CLOCKS):
                rec.refresh(self._design, state, chip)
        log = np.sort(state.log[: state.totals[rec.LOGGED]])
        clocks = {
            "memory cycles": totals[rec.CYCLES],
            "page misses": totals[rec.MISS_WAIT],
            "refresh": totals[rec.REFRESH_WAIT],
            "lockstep" if self._config.lockstep else "queue limit": totals[rec.HANDSHAKE_WAIT],
        }
        return Profile(
            clocks=clocks | {"pipeline fill": cycles - sum(clocks.values())},
            reads_per_chip=state.units[rec.READS],
            misses_per_chip=state.units[rec.MISSES],
            latencies=state.latencies,
            commands=np.column_stack([log >> CHIP_BITS + 3, log >> 3 & (1 << CHIP_BITS) - 1, log & 7]),
        )
