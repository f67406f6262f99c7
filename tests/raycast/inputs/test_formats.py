import gzip
import json
import struct
import tracemalloc

import nibabel
import nrrd
import numpy as np
import pytest
import SimpleITK
import tifffile

from raycast.errors import InputError
from raycast.readers.volumes import describe_volume, read_volume
from tests.raycast.inputs import writers
from tests.raycast.inputs.writers import SPACING, WITH_SPACING, WRITERS, sample, values

TURNED = np.array([[0, -0.8, 0.6], [1, 0, 0], [0, -0.6, -0.8]])


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_back_its_values_and_spacing(tmp_path, name):
    folder = tmp_path / "données du scanner"
    folder.mkdir()
    WRITERS[name](folder / name, sample())
    shouted = folder / name if name == "pair.hdr" else (folder / name).rename(folder / f"É {name.upper()}")
    volume = read_volume(shouted)
    assert np.array_equal(values(volume), sample())
    assert (
        volume.voxels.dtype == np.uint16
        and volume.voxels.flags.c_contiguous
        and volume.voxels.flags.writeable
    )
    assert np.allclose(volume.axes, np.diag(SPACING) if name in WITH_SPACING else np.eye(3))


@pytest.mark.parametrize("name", ["a.nii.gz", "a.nrrd", "a.mha", "ascii.vtk", "binary.vtk", "plain.tiff"])
@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int32", "float32", "float64"])
def test_every_type(tmp_path, name, dtype):
    WRITERS[name](tmp_path / name, sample(dtype))
    assert np.array_equal(values(read_volume(tmp_path / name)), sample(dtype))


@pytest.mark.parametrize("name", ["tête 1.nhdr", "tête 1.mhd"])
def test_a_detached_file_may_have_accents(tmp_path, name):
    writers.itk(tmp_path / name, sample())
    assert np.array_equal(values(read_volume(tmp_path / name)), sample())
    (tmp_path / "tête 1.raw").unlink()
    with pytest.raises(InputError, match=r"tête 1\.raw is missing"):
        read_volume(tmp_path / name)


@pytest.mark.parametrize("name", WRITERS)
def test_a_cut_off_file_is_refused_in_silence_or_has_lost_nothing(tmp_path, name, capfd):
    WRITERS[name](tmp_path / name, sample())
    refused, axes = 0, read_volume(tmp_path / name).axes
    for file in list(tmp_path.iterdir()):
        whole = file.read_bytes()
        for length in {
            *range(0, len(whole), len(whole) // 12),
            *(len(whole) - cut for cut in (1, 2, 3, 5, 9)),
        }:
            file.write_bytes(whole[:length])
            try:
                volume = read_volume(tmp_path / name)
            except InputError as error:
                assert name in str(error)
                refused += 1
            else:
                # Text that lacks its last digit is still a well-formed file.
                kept = slice(-1 if "ascii" in name else None)
                assert np.array_equal(values(volume).flat[kept], sample().flat[kept]), (file.name, length)
                assert np.array_equal(volume.axes, axes)
        file.write_bytes(whole)
    assert refused >= 10
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["a.nii.gz", "gzip.nrrd", "zlib.mha", "a.npz"])
def test_a_damaged_packed_file_is_refused(tmp_path, name):
    WRITERS[name](tmp_path / name, sample(shape=(12, 12, 12)))
    damaged = bytearray((tmp_path / name).read_bytes())
    damaged[-300] ^= 4
    (tmp_path / name).write_bytes(damaged)
    with pytest.raises(InputError, match="damaged"):
        read_volume(tmp_path / name)


def boast(path, side):
    """Make the header of a 7x6x5 file claim `side` on each axis."""
    data = path.read_bytes()
    if ".nii" in path.name:
        data = gzip.decompress(data) if path.suffix == ".gz" else data
        data = data[:42] + struct.pack("<3h", side, side, side) + data[48:]
        data = gzip.compress(data) if path.suffix == ".gz" else data
    elif path.suffix == ".npy":
        data = data.replace(b"(5, 6, 7), }" + b" " * 12, f"({side}, {side}, {side}), }}".ljust(24).encode())
    elif path.suffix == ".tif":
        for tag in (256, 257):
            old = struct.pack("<HHII", tag, 4, 1, 263 - tag)
            data = data.replace(old, old[:-4] + struct.pack("<I", side * 10))
    elif path.suffix == ".dcm":
        for tag, old in ((b"\x28\x00\x10\x00US\x02\x00", 6), (b"\x28\x00\x11\x00US\x02\x00", 7)):
            data = data.replace(tag + struct.pack("<H", old), tag + struct.pack("<H", min(side * 10, 65535)))
    else:
        data = data.replace(b"7 6 5", f"{side} {side} {side}".encode())
        data = data.replace(b"0 6 0 5 0 4", f"0 {side} 0 {side} 0 {side}".encode())
    path.write_bytes(data)


@pytest.mark.parametrize("side", [1200, 30000])
@pytest.mark.parametrize(
    "name",
    [
        *("a.nii", "a.nii.gz", "a.nrrd", "gzip.nrrd", "ascii.nrrd", "a.mha", "zlib.mha", "ascii.vtk"),
        *("binary.vtk", "appended.vti", "a.npy", "imagej.tif", "enhanced.dcm"),
    ],
)
def test_a_boastful_header_is_refused_before_allocation(tmp_path, name, side):
    WRITERS[name](tmp_path / name, sample())
    read_volume(tmp_path / name)
    boast(tmp_path / name, side)
    tracemalloc.start()
    with pytest.raises(InputError, match="too large" if side == 30000 else "header promises"):
        read_volume(tmp_path / name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**23


@pytest.mark.parametrize("name", ["a.nii", "a.nrrd", "a.mha"])
def test_direction_matrices_agree_between_formats(tmp_path, name):
    writers.itk(tmp_path / name, sample(), direction=TURNED)
    assert np.allclose(read_volume(tmp_path / name).axes, TURNED * SPACING, atol=1e-6)


@pytest.mark.parametrize("name", ["a.vti", "a.vtk"])
def test_vtk_direction_cell_data_and_choice_of_array(tmp_path, name):
    image = writers.vtk_image(sample(), cells=True)
    image.SetDirectionMatrix(TURNED.ravel().tolist())
    image.GetCellData().AddArray(writers.vtk_array(sample().ravel() * 2, "twice"))
    image.GetCellData().AddArray(writers.vtk_array(np.zeros((210, 3)), "flow"))
    writers.vtk_save(tmp_path / name, image)
    volume = read_volume(tmp_path / name)
    assert np.array_equal(values(volume), sample())
    if name == "a.vti" or b"DIRECTION" in (tmp_path / name).read_bytes():
        assert np.allclose(volume.axes, TURNED * SPACING)
    assert np.array_equal(values(read_volume(tmp_path / name, array="twice")), sample() * 2)
    with pytest.raises(InputError, match="3 values a voxel"):
        read_volume(tmp_path / name, array="flow")
    with pytest.raises(InputError, match="--array: my values, twice, flow"):
        read_volume(tmp_path / name, array="other")


@pytest.mark.parametrize(
    ("header", "diagonal"),
    [
        ({"spacings": [1, -2, 3]}, [1, -2, 3]),
        ({"space": "RAS", "space directions": np.diag([1, 2, 3])}, [-1, -2, 3]),
        ({"space": "left-anterior-superior", "space directions": np.diag([1, 2, 3])}, [1, -2, 3]),
        ({"axis mins": [0, 0, 0], "axis maxs": [14, 6, 5]}, [2, 1, 1]),
    ],
)
def test_nrrd_geometry(tmp_path, header, diagonal):
    nrrd.write(str(tmp_path / "a.nrrd"), sample().T, header)
    assert np.allclose(read_volume(tmp_path / "a.nrrd").axes, np.diag(diagonal))


def test_nrrd_with_one_data_file_a_slice(tmp_path):
    for z, plane in enumerate(sample(">i2")):
        plane.tofile(tmp_path / f"slice{z}.raw")
    head = "NRRD0004\ntype: short\ndimension: 3\nsizes: 7 6 5\nendian: big\nencoding: raw\ndata file: "
    for files in ("slice%d.raw 0 4 1\n", "LIST\n" + "".join(f"slice{z}.raw\n" for z in range(5))):
        (tmp_path / "a.nhdr").write_text(head + files)
        assert np.array_equal(values(read_volume(tmp_path / "a.nhdr")), sample())
    (tmp_path / "slice3.raw").write_bytes(b"123")
    with pytest.raises(InputError, match="cut off"):
        read_volume(tmp_path / "a.nhdr")


def test_metaimage_with_negative_spacing_and_one_data_file_a_slice(tmp_path):
    for z, plane in enumerate(sample(">i2")):
        plane.tofile(tmp_path / f"slice{z}.raw")
    head = "NDims = 3\nDimSize = 7 6 5\nElementSpacing = 1 -2 3\nElementType = MET_SHORT\n"
    for files in ("slice%d.raw 0 4 1\n", "LIST\n" + "".join(f"slice{z}.raw\n" for z in range(5))):
        (tmp_path / "a.mhd").write_text(f"{head}ElementByteOrderMSB = True\nElementDataFile = {files}")
        volume = read_volume(tmp_path / "a.mhd")
        assert np.array_equal(values(volume), sample())
        assert np.allclose(volume.axes, np.diag([1, -2, 3]))
    (tmp_path / "slice3.raw").write_bytes(b"123")
    with pytest.raises(InputError, match="cut off"):
        read_volume(tmp_path / "a.mhd")


def test_a_suffix_in_mixed_case(tmp_path):
    writers.itk(tmp_path / "a.nii.gz", sample())
    assert np.array_equal(
        values(read_volume((tmp_path / "a.nii.gz").rename(tmp_path / "a.Nii.Gz"))), sample()
    )


def test_nifti_without_a_transform_is_not_mirrored(tmp_path):
    nibabel.Nifti1Image(sample().T, None).to_filename(tmp_path / "a.nii")
    assert np.allclose(read_volume(tmp_path / "a.nii").axes, np.eye(3))


def test_zero_spacing_is_refused_until_a_spacing_is_given(tmp_path):
    nrrd.write(str(tmp_path / "a.nrrd"), sample().T, {"spacings": [1, 0, 1]})
    with pytest.raises(InputError, match="--spacing"):
        read_volume(tmp_path / "a.nrrd")
    assert np.allclose(read_volume(tmp_path / "a.nrrd", spacing=(1, 2, 3)).axes, np.diag([1, 2, 3]))


@pytest.mark.parametrize("name", ["a.nii.gz", "a.nrrd", "a.mha", "a.npy", "plain.tiff"])
def test_a_4d_file_says_what_it_holds_and_time_picks_one(tmp_path, name):
    frames = sample(shape=(2, 5, 6, 7))
    WRITERS[name](tmp_path / name, frames)
    with pytest.raises(InputError, match=r"2 volumes .* of 7x6x5.* --time"):
        read_volume(tmp_path / name)
    assert np.array_equal(values(read_volume(tmp_path / name, time=1)), frames[1])
    for time in (2, -1):
        with pytest.raises(InputError, match="0 to 1"):
            read_volume(tmp_path / name, time=time)


def test_nrrd_may_list_its_volumes_first(tmp_path):
    frames = sample(shape=(5, 6, 7, 2))
    nrrd.write(str(tmp_path / "a.nrrd"), frames.T, {"kinds": ["list", "space", "space", "space"]})
    assert np.array_equal(values(read_volume(tmp_path / "a.nrrd", time=1)), frames[..., 1])


@pytest.mark.parametrize("name", ["a.nii", "a.nrrd", "a.mha", "itk.vtk", "a.npy", "plain.tiff"])
def test_images_and_vector_fields_are_refused_with_the_reason(tmp_path, name):
    WRITERS[name](tmp_path / name, sample()[0])
    with pytest.raises(InputError, match=r"2D image \(7x6"):
        read_volume(tmp_path / name)
    field = sample("uint8" if "tif" in name else "float32", (5, 6, 7, 3))
    if name == "a.npy":
        np.save(tmp_path / name, field)
    else:
        SimpleITK.WriteImage(SimpleITK.GetImageFromArray(field, isVector=True), str(tmp_path / name))
    with pytest.raises(InputError, match="3 values a voxel"):
        read_volume(tmp_path / name)


def test_tiff_slices_go_by_the_numbers_in_their_names(tmp_path):
    stack = sample(shape=(12, 6, 7))
    for z, plane in enumerate(stack):
        tifffile.imwrite(tmp_path / f"slice {z}.tif", plane)
    (tmp_path / "notes.txt").write_text("scanned on Monday")
    assert np.array_equal(values(read_volume(tmp_path)), stack)
    (tmp_path / "slice 4.tif").write_bytes((tmp_path / "slice 4.tif").read_bytes()[:-20])
    with pytest.raises(InputError, match=r"cut off.*slice 4\.tif"):
        read_volume(tmp_path)


def test_tiff_pages_appended_one_by_one_are_a_stack(tmp_path):
    for plane in sample():
        tifffile.imwrite(tmp_path / "a.tif", plane, append=True)
    assert np.array_equal(values(read_volume(tmp_path / "a.tif")), sample())


@pytest.mark.parametrize(
    ("spelling", "dtype"),
    [
        *(("uint16", "<u2"), (">i2", ">i2"), ("int16be", ">i2"), ("UInt16_LE", "<u2"), ("u16", "<u2")),
        *(("float", "<f4"), ("double", "<f8"), ("unsigned char", "u1"), ("short", "<i2"), ("single", "<f4")),
    ],
)
def test_raw_types(tmp_path, spelling, dtype):
    (tmp_path / "a.raw").write_bytes(b"abc" + sample(dtype).tobytes())
    volume = read_volume(tmp_path / "a.raw", shape=(7, 6, 5), dtype=spelling, header_bytes=3)
    assert np.array_equal(values(volume), sample(dtype))


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({}, "needs both --shape"),
        ({"shape": (7, 6, 6), "dtype": "int16"}, "take 504 bytes, but the file holds 420"),
        ({"shape": (7, 6, 5), "dtype": "uint8"}, "take 210 bytes, but the file holds 420"),
        ({"shape": (7, 0, 5), "dtype": "uint8"}, "no voxels"),
        ({"shape": (7, 6, 5), "dtype": "wide"}, "not a type"),
        ({"shape": (7, 6, 5), "dtype": "u8"}, "bits or bytes"),
        ({"shape": (7, 6, 5), "dtype": "complex64"}, "one real number"),
        ({"shape": (7, 6, 5), "dtype": "int16", "spacing": (1, np.nan, 1)}, "three positive"),
        ({"shape": (7, 6, 5), "dtype": "int16", "series": "1"}, "--series is only for"),
    ],
)
def test_raw_faults(tmp_path, selection, message):
    sample().tofile(tmp_path / "a.raw")
    with pytest.raises(InputError, match=message):
        read_volume(tmp_path / "a.raw", **selection)


def test_real_scans_agree_with_their_recorded_values(data):
    expected = json.loads((data / "expected.json").read_text())
    scans = {name: facts for name, facts in expected.items() if len(facts.get("shape", ())) == 3}
    assert len(scans) >= 15
    for name, facts in scans.items():
        info = describe_volume(data / name)
        assert list(info.shape) == facts["shape"], name
        assert info.spacing == pytest.approx(facts["spacing"], rel=1e-5), name
        for key in facts.keys() & {"min", "max", "sum", "nan"}:
            assert getattr(info, key) == pytest.approx(facts[key], rel=1e-9), (name, key)
        for key in facts.keys() & {"tilt_deg", "gap_min", "gap_max"}:
            assert getattr(info, key) == pytest.approx(facts[key], rel=1e-4), (name, key)


@pytest.mark.parametrize("name", ["example4d.nii.gz", "example_nifti2.nii.gz"])
def test_the_frames_of_real_4d_scans_add_up(data, name):
    total = sum(describe_volume(data / "formats" / name, time=time).sum for time in (0, 1))
    assert total == json.loads((data / "expected.json").read_text())[f"formats/{name}"]["sum"]
