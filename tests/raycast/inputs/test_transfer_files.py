import json

import numpy as np
import pytest

from raycast.errors import InputError
from raycast.phantom import vessel_phantom
from raycast.readers.volumes import read_volume
from raycast.transfer_files import choose_transfer, read_transfer
from raycast.transfer_presets import PRESETS
from raycast.volume import Volume
from sim.cli.volume_options import TF_HELP
from tests.raycast.inputs.writers import values

ROWS = [[-100, 0, 0, 0, 0], [1500, 1, 0.5, 0.25, 0.125]]


def load(folder, text, name="tf.csv"):
    (folder / name).write_text(text if isinstance(text, str) else json.dumps(text), encoding="utf-8")
    return read_transfer(folder / name)


@pytest.mark.parametrize(
    "text",
    [
        "-100,0,0,0,0\n1500,1,0.5,0.25,0.125",
        "1500 1 .5 .25 .125\n-100 0 0 0 0\n",
        "\ufeffBone, 2026;;;;\r\nValue;R;G;B;Opacity\r\n-100;0;0;0;0\r\n;;;;\r\n1.500;1;0,5;0,25;0,125\r\n",
        'value,r,g,b,opacity\n\N{MINUS SIGN}100,0,0,0,0%\n"1,500",1,0.5,0.25,12.5%\n',
        "Name\tAlpha\tValue (HU)\tRed\tGreen\tBlue\n"
        "air\t0\t-100\t0\t0\t0\nbone 1\t0.125\t1.5e3\t1\t0.5\t0.25\n",
        "# value,opacity,r,g,b\n-100,0,0,0,0 # air\n1500,0.125,1,0.5,0.25\n",
    ],
)
def test_csv_as_people_save_it(tmp_path, text):
    transfer = load(tmp_path, text)
    assert np.column_stack([transfer.values, transfer.rgba]).tolist() == ROWS


def test_ends_are_held_and_a_repeated_value_is_a_step(tmp_path):
    transfer = load(tmp_path, "0,0,0,0,0\n10,0,0,0,0.2\n10,0,0,0,0.8\n20,0,0,0,1\n")
    assert (np.diff(transfer.values) > 0).all()
    assert transfer(np.array([-5, 5, 9.9999, 10, 99]))[:, 3] == pytest.approx([0, 0.1, 0.2, 0.8, 1], abs=1e-4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("0,0,0,0,0\n9,255,0,0,1", "line 2: r is 255"),
        ("0,0,0,0,0\n9,1,0,0,nan", "line 2: opacity is nan"),
        ("inf,0,0,0,0", "line 1: .*not finite"),
        ("0,0,0,0\n9,1,1,1,1", "line 1: expected 5 numbers"),
        ("value,r,g,b,opacity\n0,0,,0,0", "line 2: g is missing"),
        ("value,r,g,b,opacity\n0,0,0,0,0,5", "line 2: expected 5 numbers"),
        ("1,500;1;1;1;1", "line 1: .*thousands"),
        ('{"RGBPoints": [0, 1', "line 1: not valid JSON"),
        ('[{"Name": "x"}]', "no RGBPoints"),
        ('{"RGBPoints": [0, 1, 1]}', "four for each point"),
        ('{"RGBPoints": [0, 1, 1, 2]}', "from 0 to 1"),
        ('[{"Name": "a", "RGBPoints": []}, {"Name": "b", "RGBPoints": []}]', r"2 presets \(a, b\)"),
    ],
)
def test_faults(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"tf\.csv.*{message}"):
        load(tmp_path, text)


@pytest.mark.parametrize("space", ["RGB", "HSV", "Lab", "Diverging", "Step"])
def test_a_paraview_preset_matches_vtk(tmp_path, space):
    opacity = pytest.importorskip("vtkmodules.vtkCommonDataModel").vtkPiecewiseFunction()
    colour = pytest.importorskip("vtkmodules.vtkRenderingCore").vtkColorTransferFunction()
    getattr(colour, f"SetColorSpaceTo{space}")()
    colour.HSVWrapOff()
    colours = [[-10, 0.23, 0.3, 0.75], [40, 0.7, 0.02, 0.15], [90, 0.9, 0.9, 0.9], [120, 0.8, 0.7, 0.1]]
    points = [[0, 0, 0.5, 0], [20, 0.9, 0.2, 0], [50, 0.1, 0.7, 0.4], [70, 1, 0.5, 1], [100, 0.3, 0.5, 0]]
    for row in colours:
        colour.AddRGBPoint(*row)
    for row in points:
        opacity.AddPoint(*row)
    preset = {
        "ColorSpace": space,
        "RGBPoints": np.ravel(colours).tolist(),
        "Points": np.ravel(points).tolist(),
    }
    probes = np.arange(-20.3, 130, 0.5)
    expected = [[*colour.GetColor(probe), opacity.GetValue(probe)] for probe in probes]
    assert np.abs(load(tmp_path, [preset], "tf.json")(probes) - expected).max() < 0.02


def test_a_paraview_preset_without_opacities_gets_a_ramp(tmp_path):
    transfer = load(tmp_path, {"RGBPoints": [0, 0, 0, 1, 10, 1, 0, 0]}, "tf.json")
    assert transfer(np.array([2.5])).tolist() == [[0.25, 0, 0.75, 0.25]]


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("levels", [[0], [7], [0, 1], [0, 0, 0, 65535], range(4000)])
def test_every_preset_is_well_formed_on_any_histogram(name, levels):
    transfer = choose_transfer(name.upper(), Volume(np.resize(np.array(levels, np.uint16), (16, 16, 16))))
    assert (np.diff(transfer.values) > 0).all()
    assert 0 <= transfer.rgba.min() <= transfer.rgba.max() <= 1
    assert name in TF_HELP


def test_an_unknown_name_lists_the_presets():
    with pytest.raises(InputError, match="ct-bone"):
        choose_transfer("bones", vessel_phantom(4))


def test_the_default_shows_a_constant_volume_a_mask_and_one_voxel_among_millions():
    speck = np.zeros((140, 140, 140), np.uint16)
    speck[3, 3, 3] = 9
    for voxels in (np.full((4, 4, 4), 7, np.uint16), np.indices((4, 4, 4), np.uint16)[0] % 2, speck):
        empty, full = choose_transfer(None, Volume(voxels))(np.array([0, voxels.max()]))[:, 3]
        assert empty == 0 and full > 0.5


def test_the_default_ignores_a_few_hot_voxels():
    volume = vessel_phantom(64)
    before = choose_transfer(None, volume).values
    volume.voxels[0, 0, :40] = 60000
    assert choose_transfer(None, volume).values == pytest.approx(before, rel=0.1)


@pytest.mark.parametrize("air", [-1000, 24])
def test_ct_presets_find_bone_with_or_without_the_usual_offset(air):
    tissues = np.repeat(np.array([0, 950, 1040, 2000], np.uint16), [500, 150, 300, 50])
    transfer = choose_transfer("ct-bone", Volume(tissues.reshape(10, 10, 10), offset=air))
    flesh, bone = transfer(np.array([1040, 2000]) + air)[:, 3]
    assert flesh == 0 and bone > 0.8


def test_the_default_shows_the_vessels_of_a_real_scan_and_nothing_else(data):
    volume = read_volume(data / "volumes" / "CT_AVM.nii.gz")
    known = values(volume)[::2, ::2, ::2]
    opacity = choose_transfer(None, volume)(known)[..., 3]
    assert (opacity == 0).mean() > 0.96
    assert opacity[known > 250].min() > 0.4
