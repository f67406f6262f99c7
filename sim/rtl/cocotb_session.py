"""A Verilator or Icarus process under cocotb, seen from outside."""

import contextlib
import threading
from multiprocessing.connection import Client, Listener
from pathlib import Path

import numpy as np
from cocotb_tools.runner import get_runner

from hdl.config import Config
from sim.engines import Engine, wave_suffix
from sim.errors import ToolError
from sim.rtl import feeder
from sim.rtl.batches import RESET_CLOCKS, STATUS, WORDS_PER_CLOCK, Batch, Observed, patience, response_words
from sim.rtl.build import build, log_tail


class CocotbSession:
    """Batches travel as files in `folder`; a socket carries only their settings and status."""

    def __init__(
        self,
        config: Config,
        engine: Engine,
        extent: tuple[int, int, int],
        folder: Path,
        waves: bool = False,
        design: str | None = None,
    ) -> None:
        self._config, self._engine, self._folder = config, engine, folder
        self._constants = {
            "extent": extent[0] | extent[1] << 16 | extent[2] << 32,
            "patience": patience(config),
        }
        self._submitted = self._collected = 0
        built = build(config, engine, waves=waves, design=design)
        with Listener(str(folder / feeder.SOCKET), "AF_UNIX") as listener:
            self._thread = threading.Thread(target=self._simulate, args=(built, waves), daemon=True)
            self._thread.start()
            self._simulator = listener.accept()

    def _simulate(self, built: Path, waves: bool) -> None:
        # A failure shows as a closed socket, where `collect` reports it with the log.
        with contextlib.suppress(RuntimeError, SystemExit):
            get_runner(self._engine).test(
                test_module=feeder.__name__,
                hdl_toplevel="harness",
                hdl_toplevel_lang="verilog",
                build_dir=built,
                test_dir=self._folder,
                # Without -n, Ctrl-C leaves Icarus waiting at a prompt.
                test_args=["-n"] if self._engine == Engine.ICARUS else [],
                plusargs=[f"+dumpfile_path=dump{wave_suffix(self._engine)}"],
                waves=waves,
                log_file=self._folder / "simulator.log",
            )
        # Wake `accept` if the simulator died before it could connect.
        with contextlib.suppress(OSError):
            Client(str(self._folder / feeder.SOCKET), "AF_UNIX").close()

    def submit(self, batch: Batch) -> None:
        self._submitted += 1
        # $fread fills a word from its most significant byte.
        big_endian = batch.records.view("<u8").reshape(-1, 2)[:, ::-1].astype(">u8")
        big_endian.tofile(self._folder / f"stimulus{self._submitted}.bin")
        settings = self._constants | {
            "count": len(batch.records),
            "reset_clocks": RESET_CLOCKS * batch.reset,
            "drain": int(batch.drain),
            "back_pressure": batch.back_pressure,
            "batch": self._submitted,
        }
        with contextlib.suppress(ConnectionError):
            self._simulator.send((settings, STATUS))

    def collect(self) -> Observed:
        try:
            status = self._simulator.recv()
        except (EOFError, ConnectionError):
            self._thread.join()
            raise ToolError(
                f"{self._engine} stopped early:\n{log_tail(self._folder / 'simulator.log')}"
            ) from None
        self._collected += 1
        stimulus, responses, pins = (
            self._folder / f"{name}{self._collected}.bin" for name in ("stimulus", "responses", "pins")
        )
        observed = Observed(
            np.fromfile(responses, np.uint16).reshape(-1, response_words(self._config)),
            np.fromfile(pins, np.uint64).reshape(-1, WORDS_PER_CLOCK),
            status,
        )
        for path in (stimulus, responses, pins):
            path.unlink()
        return observed

    def close(self) -> None:
        self._simulator.close()
        self._thread.join()
