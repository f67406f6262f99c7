"""What goes into a simulator and what comes out, a batch at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hdl.config import Config
from hdl.ports import COUNTERS, response_layout
from raycast.settings import Mode
from sim.requests import Requests

BATCH_RECORDS = 1 << 15
RESET_CLOCKS = 2
WRITE_FLAG, QUALITY_FLAG = 1, 2
STATUS = ("hung", "cycles", "unknowns", *COUNTERS)

RECORD = np.dtype([("point", "<u2", 3), ("flags", "u1"), ("idle", "u1"), ("operand", "<u8")])
"""A request or write, offered after `idle` clocks. `operand` holds the lanes or the voxel."""

PIN_WORDS = {"cke": 0, "cs_n": 1, "ras_n": 2, "cas_n": 3, "we_n": 4, "dq_oe": 5, "dqm": 6, "ba": 8, "a": 10}
"""Where each SDRAM port starts among the 64-bit words that log one clock."""
WORDS_PER_CLOCK = 23

Records = NDArray[np.void]


def request_records(requests: Requests, mode: Mode) -> Records:
    records = np.zeros(len(requests), RECORD)
    records["point"] = requests.points
    records["flags"] = QUALITY_FLAG if mode == Mode.QUALITY else 0
    if len(requests.lanes):
        records["operand"] = requests.lanes.view("<u8")[:, 0]
    return records


def write_records(points: NDArray[np.uint16], values: ArrayLike) -> Records:
    records = np.zeros(len(points), RECORD)
    records["point"], records["flags"], records["operand"] = points, WRITE_FLAG, values
    return records


def log_entry(ports: Mapping[str, int]) -> bytes:
    """One clock of the pin log, from the value of each port in `PIN_WORDS`."""
    row = sum(ports[name] << 64 * word for name, word in PIN_WORDS.items())
    return row.to_bytes(8 * WORDS_PER_CLOCK, "little")


def half_period_ps(config: Config) -> int:
    return round(500_000 / config.clock_mhz)


def response_words(config: Config) -> int:
    """16-bit words in a logged response, which is padded to 32 bits."""
    return (response_layout(config.lanes).size + 31) // 32 * 2


@dataclass(frozen=True)
class Batch:
    """At most `BATCH_RECORDS` records.

    reset: reset the design first; responses in flight are lost.
    drain: run on until all is answered. Otherwise the clock stops as the last record is taken.
    back_pressure: of 256 clocks, in how many the response stream is not ready.
    """

    records: Records
    reset: bool = False
    drain: bool = False
    back_pressure: int = 0


@dataclass(frozen=True)
class Observed:
    """`status` has the entries of `STATUS`; `unknowns` counts clocks with an X on any output."""

    responses: NDArray[np.uint16]
    pins: NDArray[np.uint64]
    status: dict[str, int]


class Session(Protocol):
    """A running simulator. It may work on batches that were submitted while the caller does other things."""

    def submit(self, batch: Batch) -> None: ...

    def collect(self) -> Observed: ...

    def close(self) -> None: ...


def patience(config: Config) -> int:
    """Clocks without a handshake after which the design counts as hung."""
    timing = config.timing
    return timing.power_up + (timing.power_up_refreshes + 4) * timing.service + 5000
