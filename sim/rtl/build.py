"""Builds the design for a simulator, once for each set of sources, flags and tool version."""

import hashlib
import os
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from cocotb_tools.runner import get_runner
from filelock import FileLock

import hdl
from hdl.config import Config
from hdl.core import Voxmem
from hdl.ports import request_layout, response_layout
from hdl.verilog import to_verilog
from raycast.files import cache_folder
from sim.engines import Engine, tool_version
from sim.errors import ToolError
from sim.rtl.batches import BATCH_RECORDS, half_period_ps

VERILOG = Path(__file__).parent / "verilog"
BOARD_SOURCES = (VERILOG / "voxmem_sdram.v", VERILOG / "voxmem_board.v")
LINT_WAIVERS = ("WIDTHEXPAND", "WIDTHTRUNC")

FLAGS = {
    Engine.VERILATOR: [
        *("--timing", "-O3", "--x-initial", "fast", "--build", "-j", "0"),
        *("-MAKEFLAGS", "OPT_FAST=-O2 OPT_SLOW=-O0 OPT_GLOBAL=-O2"),
        *(f"-Wno-{name}" for name in LINT_WAIVERS),
    ],
    Engine.ICARUS: [],
}


def board_parameters(config: Config) -> dict[str, int]:
    """The parameters of `voxmem_board` that suit `config`."""
    return {
        "CHIPS": config.chips,
        "BANKS": config.part.banks,
        "COLUMNS": config.part.columns,
        "REQUEST_BITS": request_layout(config.lanes).size,
        "RESPONSE_BITS": response_layout(config.lanes).size,
    }


def log_tail(log: Path) -> str:
    return "\n".join(log.read_text(errors="replace").splitlines()[-15:])


def build(
    config: Config, engine: Engine, *, top: str = "harness", waves: bool = False, design: str | None = None
) -> Path:
    """Return the folder of a build whose top is `harness` or `voxmem_board`.

    `design` is Verilog to use in place of the generated `voxmem`, such as a changed copy of it.
    """
    sources, parameters, flags = list(BOARD_SOURCES), board_parameters(config), list(FLAGS[engine])
    if top == "harness":
        sources.append(VERILOG / "harness.v")
        parameters |= {"BATCH_RECORDS": BATCH_RECORDS, "HALF_PERIOD_PS": half_period_ps(config)}
    if engine == Engine.VERILATOR:
        # Every signal that cocotb may touch is one that Verilator cannot optimise away.
        flags.append("--no-public-flat-rw")
        flags += ["--public-depth", "1"] if top != "harness" else []

    texts = [path.read_text() for path in (*sources, *sorted(Path(hdl.__file__).parent.glob("*.py")))]
    tools = tool_version(engine), shutil.which(engine), version("amaranth"), version("cocotb"), os.__file__
    recipe = repr((config, top, waves, design, flags, parameters, texts, tools))
    folder = cache_folder() / "builds" / f"{engine}-{hashlib.sha256(recipe.encode()).hexdigest()[:20]}"
    folder.parent.mkdir(parents=True, exist_ok=True)

    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            # Only a finished build gets the folder's name, so one that was killed leaves just its scratch.
            for abandoned in folder.parent.glob(f"{folder.name}.scratch*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            with tempfile.TemporaryDirectory(prefix=f"{folder.name}.scratch", dir=folder.parent) as name:
                scratch = Path(name)
                (scratch / "voxmem.v").write_text(design or to_verilog(Voxmem(config)))
                try:
                    get_runner(engine).build(
                        sources=[*sources, scratch / "voxmem.v"],
                        hdl_toplevel=top,
                        parameters=parameters,
                        build_args=flags,
                        build_dir=scratch,
                        waves=waves,
                        log_file=scratch / "log",
                    )
                except RuntimeError as error:
                    raise ToolError(
                        f"{engine} could not build the design:\n{log_tail(scratch / 'log')}"
                    ) from error
                program, kept = top if engine == Engine.VERILATOR else "sim.vvp", scratch / "kept"
                kept.mkdir()
                (scratch / program).rename(kept / program)
                kept.rename(folder)
    return folder
