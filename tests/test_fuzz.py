"""Each reader that we wrote ourselves gives a sound result or an InputError, whatever befell its file."""

import io
import json
import re
import struct
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdl.config import Config
from hdl.errors import ConfigError
from hdl.part_files import find_part
from raycast.errors import InputError
from raycast.mesh.files import read_mesh
from raycast.mesh.render import MeshRenderer
from raycast.readers.describe import describe
from raycast.readers.volumes import read_volume
from raycast.settings import View
from raycast.trace_files import read_trace
from raycast.transfer_files import read_transfer
from sim.sweep.files import read_sweep_file

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

EXAMPLES = Path(__file__).parents[1] / "examples"
TRACE_V1 = Path(__file__).parent / "raycast/inputs/trace-v1.npz"
NUMBER = rb"\d[\d.]*"
EXTREMES = [b"0", b"-1", b"nan", b"1e308", b"-1e308", b"1e100", b"1e-320", b"9" * 25]
WORDS = [
    *(b"", b"0", b"1", b"-1", b"0.5", b"1,5", b"300", b"65536", b"2147483647", b"9" * 25, b"9" * 400),
    *(b"nan", b"NaN", b"inf", b"1e308", b"-1e308", b"1e100", b"1e29", b"1e-320", b"x", b"true", b"null"),
    *(b"[]", b"{}", b'""', b'"', b"#", b";", b",", b"\t", b"\n", b"\r", b"\0", b"\xff", b"x" * 140_000),
    *(word.encode() for word in ("\N{SUPERSCRIPT TWO}", "\N{ARABIC-INDIC DIGIT ONE}", "\N{LINE SEPARATOR}")),
]


@st.composite
def damaged(draw, content):
    """After up to three slips: a word replaced or added, a line lost or doubled, a byte changed, a cut."""
    for _ in range(draw(st.integers(1, 3))):
        slip = draw(st.sampled_from(["extreme", "number", "word", "add", "line", "byte", "cut"]))
        pattern = {"extreme": NUMBER, "number": NUMBER, "word": rb"[\w.]+", "line": rb".*\n"}.get(
            slip, rb"(?s)."
        )
        if spans := [found.span() for found in re.finditer(pattern, content)]:
            start, end = draw(st.sampled_from(spans))
            if slip == "cut":
                new, end = b"", len(content)
            elif slip == "line":
                new = content[start:end] * draw(st.sampled_from([0, 2]))
            elif slip == "byte":
                new = draw(st.binary(min_size=1, max_size=1))
            else:
                new = draw(st.sampled_from(EXTREMES if slip == "extreme" or len(content) > 10**4 else WORDS))
            content = content[:start] + new + content[start if slip == "add" else end :]
    return content


def trace(path):
    found = read_trace(path)
    assert all((points < found.extent).all() for points in found.chunks())
    json.dumps(describe(path), allow_nan=False)


def trace_header(path):
    """The archive is sound, so that no checksum shields the reader."""
    with zipfile.ZipFile(TRACE_V1) as source, zipfile.ZipFile(path.with_suffix(".npz"), "w") as archive:
        for name in source.namelist():
            archive.writestr(name, path.read_bytes() if name == path.name else source.read(name))
    trace(path.with_suffix(".npz"))


def transfer(path):
    found = read_transfer(path)
    assert (np.diff(found.values) > 0).all()
    rgba = found(np.linspace(found.values[0], found.values[-1], 9))
    assert ((rgba >= -1e-9) & (rgba <= 1 + 1e-9)).all()


def volume(path, **selection):
    found = read_volume(path, **selection)
    assert np.isfinite([*found.axes.ravel(), found.scale, found.offset]).all()
    json.dumps(describe(path, **selection), allow_nan=False)


def mesh(path):
    json.dumps(read_mesh(path).summary(), allow_nan=False)
    assert np.isfinite(MeshRenderer.open(path).render(View(size=4))).all()


def part(path):
    json.dumps(Config(part=find_part(path)).describe(), allow_nan=False)


def sweep(path):
    read_sweep_file(path).sweep.setups((8, 8, 8))


def numpy_file():
    np.save(stream := io.BytesIO(), np.arange(8.0).reshape(2, 2, 2))
    return stream.getvalue()


VTK = (
    b"# vtk DataFile Version 3.0\nx\n%s\nDATASET STRUCTURED_POINTS\nDIMENSIONS 2 2 2\nSPACING 1 1 1.5\n"
    b"POINT_DATA 8\nSCALARS a %s 1\nLOOKUP_TABLE default\n%s\n"
)
CUBE = [0, 1] * 4 + [0, 0, 1, 1] * 2 + [0] * 4 + [1] * 4
with zipfile.ZipFile(TRACE_V1) as stored:
    MEMBERS = {name: (trace_header, stored.read(name)) for name in stored.namelist()[-2:]}
FILES = {
    "ours.txt": (trace, b'# voxmem text trace, version 1\n# extent: 9x9x9\n# mode: fast\n'
                 b'# made by: {"a": 1}\n# samples: 2\n1 2 3\n4 5 6\n'),
    "typed.csv": (trace, b"Title\nx,y,z\n1.5,2,3\n4,5e1,6\n7,8,9\n"),
    "v1.npz": (trace, TRACE_V1.read_bytes()),
    **MEMBERS,
    "tf.csv": (transfer, b"value,r,g,b,opacity\n-5,0.8,0.1,0.1,0\n9,0,0,0,1\n9,1,0.9,0.7,0.8\n"),
    "tf.json": (transfer, b'[{"ColorSpace": "Diverging", "RGBPoints": [0, 0, 0, 1, 9, 1, 0, 0],\n'
                b'"Points": [0, 0, 0.3, 0.5, 9, 1, 0.5, 0]}]'),
    "text.vtk": (volume, VTK % (b"ASCII", b"float", b"1 2 3.5 4\n5 6 7 8")),
    "binary.vtk": (volume, VTK % (b"BINARY", b"short", bytes(range(16)))),
    "v.raw": (lambda path: volume(path, shape=(2, 2, 2), dtype="f4"), struct.pack("8f", *range(8))),
    "v.npy": (volume, numpy_file()),
    "m.off": (mesh, b"5 2\n0 0 0 1.5\n1 0 0 2\n0 1 0 3\n0 0 1 4\n1 1 1 5\n0 1 2 3\n1 2 3 4\n"),
    "m.node": (mesh, b"4 3 1 0\n1 0 0 0 1.5\n2 1 0 0 2\n3 0 1 0 3\n4 0 0 1 4\n"),
    "m.ele": (mesh, b"1 4 1\n1 1 2 3 4 7\n"),
    "text.xyz": (mesh, b"1\n2 2 2\n" + " ".join(map(str, CUBE)).encode()),
    "text.q": (mesh, b"1\n2 2 2\n1 0 1 0\n" + " ".join(map(str, range(40))).encode()),
    "binary.xyz": (mesh, struct.pack(">3i24f", 2, 2, 2, *CUBE)),
    "part.toml": (part, (EXAMPLES / "my_part.toml").read_bytes()),
    "sweep.toml": (sweep, b'phantom = 8\narch = ["tuned", "paper"]\nclock_mhz = 100\nblock = "8x8x4"\n'
                   b"frames = 2\npitch = 1.5\nelevation = [0, 20]\n"),
}  # fmt: skip


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_soundly_or_refused(tmp_path, name):
    for other, (_, content) in FILES.items():
        (tmp_path / other).write_bytes(content)
    (read, content), path = FILES[name], tmp_path / name
    read(path)

    @settings(max_examples=120)
    @given(damaged(content))
    def check(content):
        path.write_bytes(content)
        with suppress(InputError, ConfigError):
            read(path)

    check()
