"""The examples, run as their own first lines say."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli import voxmem

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(folder, *command):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_the_verilog_bench_passes_and_notices_a_stuck_data_pin(tmp_path):
    assert voxmem("verilog", "--chips", 8, "--out", tmp_path).status == 0

    def simulate(*flags):
        sources = EXAMPLES / "verilog_bench" / "bench.v", *tmp_path.glob("*.v")
        run(tmp_path, "iverilog", *flags, "-s", "bench", "-o", "bench.vvp", *sources).check_returncode()
        return run(tmp_path, "vvp", "bench.vvp")

    good = simulate()
    assert good.returncode == 0 and "PASS: 300 samples" in good.stdout
    board = tmp_path / "voxmem_board.v"
    board.write_text(board.read_text().replace(".d(dq_o)", ".d(dq_o | 128'h8000)"))
    bad = simulate("-g2012")
    assert bad.returncode != 0 and "wrong voxels" in bad.stdout


@pytest.mark.parametrize("simulator", ["icarus", pytest.param("verilator", marks=pytest.mark.slow)])
def test_the_cocotb_bench_passes(tmp_path, monkeypatch, simulator):
    # cocotb's runner behaves differently under pytest, and users run this without it.
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    done = run(tmp_path, sys.executable, EXAMPLES / "cocotb_bench" / "my_bench.py", simulator)
    assert done.returncode == 0 and "PASS=1 FAIL=0" in done.stdout, done.stdout + done.stderr
