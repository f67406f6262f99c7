"""The part of a trace that goes through RTL."""

from contextlib import ExitStack

from hdl.config import Config
from raycast.settings import Mode
from sim.contents import Voxels, expected_voxels
from sim.engines import Drive
from sim.model.memory import MemoryModel
from sim.requests import Requests
from sim.rtl.bench import TraceBench
from sim.rtl.board import open_board


class RtlPrefix:
    """Runs the first `drive.limit` requests on a board; the rest read the volume.

    Under a limit it has a `model` of just those requests. Without one, the whole trace's model serves.
    """

    def __init__(
        self,
        stack: ExitStack,
        config: Config,
        drive: Drive,
        extent: tuple[int, int, int],
        voxels: Voxels,
        mode: Mode,
    ) -> None:
        board = stack.enter_context(open_board(config, drive.engine, extent, voxels, waves=drive.waves))
        self.bench = TraceBench(board, voxels, extent, mode)
        self.model = None if drive.limit is None else MemoryModel(config, extent, mode)
        self._limit, self._drained = drive.limit, False
        self._voxels, self._extent, self._mode = voxels, extent, mode

    def feed(self, requests: Requests) -> list[Voxels]:
        head, rest = requests.split(
            len(requests) if self._limit is None else self._limit - self.bench.requests
        )
        if self.model:
            self.model.feed(head)
        returned = self.bench.feed(head)
        if len(rest):
            returned += [*self.drain(), expected_voxels(self._voxels, self._extent, rest.samples, self._mode)]
        return returned

    def drain(self) -> list[Voxels]:
        drained, self._drained = self._drained, True
        return [] if drained else self.bench.drain()
