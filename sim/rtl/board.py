"""A simulated board: the design, its SDRAMs and the pin checker, on any of the simulators."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from hdl.config import Config
from raycast.files import atomic_path
from sim.contents import NO_VOLUME, Voxels
from sim.engines import Engine
from sim.errors import DesignHang
from sim.rtl.batches import Batch, Observed, Session, patience
from sim.rtl.checker import PinChecker
from sim.rtl.image import SdramImage


class Board:
    """`submit` batches and `collect` what each gave, in order. The first batch starts with a reset.

    `image.cover(samples)` loads the volume's bricks behind the design's back; others hold zero.
    """

    def __init__(self, config: Config, session: Session, image: SdramImage) -> None:
        self.config, self.image = config, image
        self.checker = PinChecker(config.part, config.clock_mhz, config.chips)
        self.status: dict[str, int] = {}
        self.pending = 0
        self._session, self._started = session, False

    def submit(self, batch: Batch) -> None:
        self._session.submit(batch if self._started else replace(batch, reset=True))
        self._started = True
        self.pending += 1

    def collect(self) -> Observed:
        observed = self._session.collect()
        self.pending -= 1
        self.status = observed.status
        self.checker.feed(observed.pins)
        if observed.status["hung"]:
            raise DesignHang(
                f"the design hung: it took and answered nothing in the {patience(self.config):,} clocks "
                f"before clock {self.checker.clocks:,}"
            )
        return observed

    def run(self, batch: Batch) -> Observed:
        self.submit(batch)
        return self.collect()


@contextmanager
def open_board(
    config: Config,
    engine: Engine,
    extent: tuple[int, int, int],
    voxels: Voxels = NO_VOLUME,
    *,
    waves: Path | None = None,
    design: str | None = None,
) -> Iterator[Board]:
    """Build if need be, and start the simulator.

    waves: where to keep a waveform, in the format that `wave_suffix` names.
    design: Verilog to run in place of the generated `voxmem`.
    """
    config.check_extent(extent)
    with tempfile.TemporaryDirectory(prefix="voxmem-") as name:
        folder = Path(name)
        image = SdramImage(config, extent, voxels, folder)
        session: Session
        if engine == Engine.AMARANTH:
            from sim.rtl.amaranth_session import AmaranthSession

            # This simulator would spend minutes on the idle clocks of power-up.
            config = replace(config, part=replace(config.part, power_up_us=0.1))
            session = AmaranthSession(config, extent, folder, waves is not None)
        else:
            from sim.rtl.cocotb_session import CocotbSession

            session = CocotbSession(config, engine, extent, folder, waves is not None, design)
        try:
            yield Board(config, session, image)
        finally:
            session.close()
        if waves is not None:
            [dump] = folder.glob("dump.*")
            with atomic_path(waves) as scratch:
                shutil.move(dump, scratch)
