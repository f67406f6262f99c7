"""A whole frame on Verilator: the HDL feeder against benches that touch the ports every clock, and the model.

python -m benchmarks.rtl
"""

import json
import tempfile
import time
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import RisingEdge
from cocotb_tools.runner import get_runner

from benchmarks.clock import timed
from hdl.config import Config
from raycast.phantom import vessel_phantom
from raycast.settings import Mode
from raycast.trace import Trace
from raycast.transfer_files import choose_transfer
from sim.engines import Drive, Engine
from sim.rtl.build import build
from sim.rtl.port_bench import PortBench, start_clock
from sim.run import cast_trace
from sim.simulate import simulate_trace

# The per-clock bench gets only this much of the frame.
PER_CLOCK_REQUESTS = 60_000


@cocotb.test()
async def checking(board: Any) -> None:
    """The bench that users are offered. Like the feeder, it has every SDRAM pin checked."""
    bench, points = PortBench(board, Config()), np.load("points.npy")
    await bench.reset()
    await bench.fetch(points[:5000])
    start = time.perf_counter()
    await bench.fetch(points)
    Path("rate.json").write_text(json.dumps(bench.cycles / (time.perf_counter() - start)))


@cocotb.test()
async def bare(board: Any) -> None:
    """The least that such a bench can do: it checks neither pins nor voxels."""
    payloads = [x | y << 16 | z << 32 for x, y, z in np.load("points.npy").tolist()]
    edge = RisingEdge(board.clk)
    payload, ready = board.request__payload, board.request__ready
    valid, response = board.response__valid, board.response__payload
    board.response__ready.value = 1
    start_clock(board.clk, Config())
    await RisingEdge(board.ready)

    board.request__valid.value, answers, sent, clocks, start = 1, [], 0, 0, time.perf_counter()
    while sent < len(payloads):
        payload.value = payloads[sent]
        await edge
        sent, clocks = sent + int(ready.value), clocks + 1
        if valid.value:
            answers.append(int(response.value))
    Path("rate.json").write_text(json.dumps(clocks / (time.perf_counter() - start)))


def per_clock_rate(points: np.ndarray, bench: str) -> float:
    with tempfile.TemporaryDirectory() as name:
        np.save(Path(name) / "points.npy", points[:PER_CLOCK_REQUESTS])
        get_runner("verilator").test(
            "benchmarks.rtl",
            "voxmem_board",
            hdl_toplevel_lang="verilog",
            build_dir=build(Config(), Engine.VERILATOR, top="voxmem_board"),
            test_dir=name,
            testcase=bench,
            log_file=Path(name) / "log",
        )
        return json.loads((Path(name) / "rate.json").read_text())


def rate(points: np.ndarray, mode: Mode, engine: Engine) -> float:
    """Clocks a second, with start-up, power-up and every check counted in the time."""
    simulate_trace(Trace((256, 256, 256), mode, lambda: iter([points[:10]])), drive=Drive(engine))
    run = timed(simulate_trace, Trace((256, 256, 256), mode, lambda: iter([points])), drive=Drive(engine))
    return run.result.counts.cycles / run.wall


def main() -> None:
    volume = vessel_phantom(256)
    points = np.concatenate(list(cast_trace(volume, choose_transfer(None, volume)).chunks()))
    slow = {bench: per_clock_rate(points, bench) for bench in ("checking", "bare")}
    for bench, clocks in slow.items():
        print(f"{bench} bench that touches the ports every clock: {clocks:,.0f} clocks/s")
    for mode in Mode:
        fed, modelled = rate(points, mode, Engine.VERILATOR), rate(points, mode, Engine.MODEL)
        ratios = ", ".join(f"{fed / clocks:.1f}x the {bench} one" for bench, clocks in slow.items())
        print(f"{mode}: HDL feeder {fed:,.0f} clocks/s on {len(points):,} samples, {ratios}")
        print(f"{mode}: cycle model {modelled:,.0f} clocks/s, {modelled / fed:.0f}x the feeder")


if __name__ == "__main__":
    main()
