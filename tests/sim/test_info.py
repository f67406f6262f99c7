import numpy as np
import pytest

from raycast.errors import InputError
from sim.cli.volume_options import VolumeOptions
from tests.cli import voxmem


def test_a_raw_volume(tmp_path):
    np.arange(24, dtype=">i2").tofile(tmp_path / "a.bin")
    options = tmp_path / "a.bin", "--shape", "4x3x2", "--dtype", "int16be", "--spacing", "1,1,2.5"
    facts = voxmem("info", *options, "--json").json
    assert [facts[key] for key in ("shape", "spacing", "min", "max", "sum")] == [
        [4, 3, 2],
        [1, 1, 2.5],
        0,
        23,
        276,
    ]
    assert "276" in voxmem("info", *options).stdout


def test_a_trace(tmp_path):
    (tmp_path / "t.csv").write_text("x,y,z\n1,2,600\n4,0,6\n")
    facts = voxmem("info", tmp_path / "t.csv", "--extent", "8x8x700", "--json").json
    assert (facts["samples"], facts["lowest"], facts["highest"]) == (2, [1, 0, 6], [4, 2, 600])


def test_a_mesh(tmp_path):
    (tmp_path / "m.off").write_text("4 1\n0 0 0 1\n1 0 0 2\n0 1 0 3\n0 0 1 4\n0 1 2 3\n")
    facts = voxmem("info", tmp_path / "m.off", "--json").json
    assert (facts["kind"], facts["vertices"], facts["tetrahedra"]) == ("mesh", 4, 1)
    assert "tetrahedra" in voxmem("info", tmp_path / "m.off").stdout
    assert VolumeOptions(path=tmp_path / "m.off").load()[0].has_blanks


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.nii"], "no such file"),
        (["absent"], "no such file"),
        (["."], "no DICOM or TIFF slices"),
        (["picture.png"], "2D"),
        (["noise"], "not a volume, mesh or trace"),
        (["noise", "--shape", "4x4"], "three whole numbers"),
        (["t.txt", "--extent", "0x4x4"], "from 1 to"),
    ],
)
def test_bad_input_exits_2_with_one_line(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    for name in ("noise", "picture.png"):
        (tmp_path / name).write_bytes(bytes(range(256)))
    (tmp_path / "t.txt").write_text("1 2 3")
    outcome = voxmem("info", *arguments)
    assert (outcome.status, outcome.stdout, outcome.stderr.count("\n")) == (2, "", 1)
    assert message in outcome.stderr


def test_volume_options(tmp_path):
    volume, _ = VolumeOptions(phantom=12).load()
    assert volume.extent == (12, 12, 12)
    with pytest.raises(InputError, match="not both"):
        VolumeOptions(path=tmp_path, phantom=12)
    with pytest.raises(InputError, match="--shape describes a file"):
        VolumeOptions(shape="2x2x2").load()
