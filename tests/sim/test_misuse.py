"""What users do by mistake, across the commands: each gives a right result or one message."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from raycast.phantom import vessel_phantom
from tests.cli import voxmem

PROGRAM = sys.executable, "-c", "from sim.cli.main import main; main()"
ROOT = Path(__file__).parents[2]
TEXTS = {
    "t.txt": "1 2 3\n4 5 6\n",
    "tf.csv": "0,1,1,1,0\n100,1,1,1,1\n",
    "clear.csv": "0,1,1,1,0\n100,1,1,1,0\n",
    "space.json": '{"ColorSpace": "Oklab", "RGBPoints": [0, 0, 0, 0, 1, 1, 1, 1]}',
    "wide.csv": "-1e308,1,1,1,0\n1e308,1,1,1,1\n",
    "long.txt": "1,2," + "x" * 140_000,
    "part.toml": 'base = "mt48lc16m16"\n',
    "m.off": "4 1\n0 0 0 1\n1 0 0 2\n0 1 0 3\n0 0 1 4\n0 1 2 3\n",
    "far.off": "4 1\n0 0 0 1\n1e308 0 0 2\n0 1 0 3\n0 0 1 4\n0 1 2 3\n",
    "hot.off": "4 1\n0 0 0 1\n1 0 0 -1e308\n0 1 0 3\n0 0 1 4\n0 1 2 3\n",
    "scan.nhdr": "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 2\nencoding: raw\ndata file: data.raw\n",
    "wrap.vtk": "# vtk DataFile Version 3.0\n\nASCII\nDATASET STRUCTURED_POINTS\nDIMENSIONS 2 2 2\n"
    "POINT_DATA 8\nSCALARS a unsigned_char\n1 2 3 4 5 6 7 300\n",
    "data.raw": "12345678",
    "slices/1.dcm": "a slice",
}


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    Path("slices").mkdir()
    for name, text in TEXTS.items():
        Path(name).write_text(text)
    np.save("v.npy", vessel_phantom(16).voxels)
    Path("t.npz").write_bytes((ROOT / "tests/raycast/inputs/trace-v1.npz").read_bytes())
    Path("utf16.csv").write_text(TEXTS["tf.csv"], encoding="utf-16")
    Path("link.npy").symlink_to("v.npy")
    os.mkfifo("pipe")


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("render v.npy --out v.npy", "the volume itself"),
        ("render v.npy --out link.npy", "the volume itself"),
        ("cell v.npy --out slices/../v.npy", "the volume itself"),
        ("cell v.npy --timeline v.npy", "the volume itself"),
        ("cell v.npy --tf tf.csv --timeline tf.csv", "an input"),
        ("cell v.npy --out a.png --timeline a.png", "two outputs"),
        ("trace v.npy --part part.toml --out part.toml", "an input"),
        ("trace scan.nhdr --out data.raw", "part of scan.nhdr"),
        ("trace slices --out slices/1.dcm", "part of slices"),
        ("trace v.npy --out pipe", "not a regular file"),
        ("trace v.npy --out slices", "is a folder"),
        ("trace v.npy --out t.txt/a", "is a file"),
        ("render v.npy --out t.txt/a/b.png", "is a file"),
        ("cell v.npy --timeline t.txt/a", "is a file"),
        ("sim t.txt --waves --out t.txt", "is a file"),
        ("afr --curve --out t.txt", "is a file"),
        ("verilog --out t.txt/a", "is a file"),
        ("run t.npz", "it is a trace"),
        ("sim m.off", "a mesh is not a trace"),
        ("sim v.npy", "a volume is not a trace"),
        ("sim slices", "is a folder"),
        ("sim long.txt", "no samples"),
        ("render m.off --phantom 8", "not both"),
        ("render m.off --spacing 1x1x2", "it is a mesh"),
        ("render far.off", "beyond the limit"),
        ("run hot.off", "beyond the limit"),
        ("info wrap.vtk", "300 does not fit"),
        ("info v.npy --array density", "--array is only for"),
        ("render v.npy --tf space.json", "ColorSpace 'Oklab'"),
        ("render v.npy --tf wide.csv", "line 1: the value"),
        ("render v.npy --tf utf16.csv", "not text in UTF-8"),
        ("afr --times utf16.csv", "not text in UTF-8"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_no_file(line, cause):
    before = contents()
    outcome = voxmem(*line.split(), "--json")
    assert (outcome.status, outcome.stdout, outcome.stderr.count("\n")) == (2, "", 1)
    assert cause in outcome.stderr
    assert contents() == before


def test_no_permission_is_named(monkeypatch):
    monkeypatch.setattr(os, "access", lambda _, mode: not mode & os.W_OK)  # Permissions do not bind root.
    assert "no permission to write in" in voxmem("render", "v.npy", "--out", "new/a.png").stderr
    assert "write-protected" in voxmem("trace", "v.npy", "--out", "t.npz").stderr


def test_an_output_goes_through_a_link():
    Path("latest").symlink_to("t.txt")
    assert voxmem("trace", "v.npy", "--size", 4, "--format", "text", "--out", "latest").status == 0
    assert Path("latest").is_symlink()
    assert Path("t.txt").read_text().startswith("# voxmem")


def test_choices_may_come_in_any_letter_case():
    line = "sim t.txt --engine MODEL --mode Quality --arch PAPER --layout Linear --json"
    assert voxmem(*line.split()).json == voxmem(*line.lower().split()).json


@pytest.mark.parametrize("nothing", [("--tf", "clear.csv"), ("--pitch", 1000)])
def test_an_empty_view_is_noted_and_its_trace_runs(nothing):
    shot = "v.npy", "--size", 8, *nothing
    assert "Nothing is visible" in voxmem("render", *shot, "--out", "a.npy").stderr
    assert not np.load("a.npy").any()
    assert "Nothing is visible" in voxmem("trace", *shot, "--format", "text", "--out", "a").stderr
    assert voxmem("sim", "a", "--engine", "model", "--json").json["samples"] == 0
    assert not voxmem("render", "v.npy", "--size", 8).stderr


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_a_closed_pipe_does_not_look_like_a_failed_check(flags):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*PROGRAM, "info", "m.off", *flags], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_name_that_the_terminal_cannot_show_is_printed_anyway(monkeypatch):
    name = os.fsdecode("tête".encode() + b"\xff.off")
    Path("m.off").rename(name)
    monkeypatch.setenv("PYTHONIOENCODING", "ascii:strict")
    done = subprocess.run([*PROGRAM, "info", name], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"tetrahedra" in done.stdout


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_a_run_leaves_the_earlier_output_and_nothing_else(stop):
    voxmem("render", "v.npy", "--size", 8, "--out", "a.gif")
    before = contents()
    with subprocess.Popen(
        [*PROGRAM, "render", "v.npy", "--frames", "100000", "--out", "a.gif"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not list(Path().glob(".voxmem-*/a.gif")):
            time.sleep(0.02)
        process.send_signal(stop)
        assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 130)
    assert contents() == before


def test_ctrl_c_while_llvm_calls_back_is_not_lost():
    program = """
import signal, time, llvmlite.binding as llvm, sim.cli.main as program

def compile_slowly():
    llvm.initialize_native_target(), llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine()
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.set_object_cache(lambda *_: signal.raise_signal(signal.SIGINT))
    engine.finalize_object()
    time.sleep(5)

signal.signal(signal.SIGINT, signal.default_int_handler)
program._run = compile_slowly
program.main()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")
