"""Streams a trace's requests through a board and checks all that comes back."""

from dataclasses import dataclass

from raycast.settings import Mode
from sim.commands import ACTIVATE, READ
from sim.contents import Voxels
from sim.counts import Counts
from sim.requests import Requests
from sim.rtl.batches import BATCH_RECORDS, Batch, request_records
from sim.rtl.board import Board
from sim.rtl.checker import Violation
from sim.rtl.scoreboard import Scoreboard

BATCHES_AHEAD = 2


@dataclass(frozen=True)
class RtlOutcome:
    """Reads and activates are counted at the pins, cycles at the ports, and the rest by the design itself."""

    counts: Counts
    violations: list[Violation]
    data_mismatches: int


class TraceBench:
    """`feed` and `drain` return the voxels of whichever samples have been answered since, in order."""

    def __init__(self, board: Board, voxels: Voxels, extent: tuple[int, int, int], mode: Mode) -> None:
        self._board, self._mode = board, mode
        self._scoreboard = Scoreboard(voxels, extent, mode)
        self._no_records = request_records(Requests.none(), mode)
        self.requests = 0

    def feed(self, requests: Requests) -> list[Voxels]:
        returned = []
        while len(requests):
            part, requests = requests.split(BATCH_RECORDS)
            self._board.image.cover(part.samples)
            self._scoreboard.expect(part)
            self._board.submit(Batch(request_records(part, self._mode)))
            self.requests += len(part)
            returned += self._collect(BATCHES_AHEAD)
        return returned

    def drain(self) -> list[Voxels]:
        self._board.submit(Batch(self._no_records, drain=True))
        return self._collect(0)

    def _collect(self, leave: int) -> list[Voxels]:
        returned = []
        while self._board.pending > leave:
            returned += self._scoreboard.check(self._board.collect().responses)
        return returned

    def outcome(self) -> RtlOutcome:
        status, checker = self._board.status, self._board.checker
        counts = Counts(
            requests=self.requests,
            cycles=status["cycles"],
            stalls=status["stalls"],
            voxel_reads=checker.issued(READ),
            page_hits=status["hits"],
            page_misses=status["misses"],
            refresh_reopens=status["reopens"],
            activates=checker.issued(ACTIVATE),
            conflicts=status["conflicts"],
        )
        return RtlOutcome(counts, checker.violations(), self._scoreboard.mismatches + status["unknowns"])
