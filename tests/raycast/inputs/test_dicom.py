import shutil

import numpy as np
import pydicom
import pytest
import SimpleITK

from raycast.errors import InputError
from raycast.readers.volumes import describe_volume, read_volume
from tests.raycast.inputs.writers import SPACING, dicom, sample, values


def test_slices_are_sorted_by_position_and_rescaled_without_loss(tmp_path):
    dicom(tmp_path / "deep" / "down", sample(), RescaleSlope=0.37, RescaleIntercept=-1024)
    (tmp_path / "README").write_text("not an image")
    (tmp_path / "._0.dcm").write_text("a resource fork")
    shutil.copy(tmp_path / "deep" / "down" / "0.dcm", tmp_path / "copy without a suffix")
    volume = read_volume(tmp_path)
    assert np.array_equal(volume.voxels, sample() - sample().min())
    assert np.allclose(values(volume), sample() * 0.37 - 1024)
    assert np.allclose(volume.axes, np.diag(SPACING))


def test_each_slice_may_have_its_own_rescale(tmp_path):
    dicom(tmp_path, sample(), RescaleSlope=lambda z: z + 1, RescaleIntercept=0)
    assert np.array_equal(values(read_volume(tmp_path)), sample() * np.arange(1, 6)[:, None, None])


@pytest.mark.parametrize("heights", [[0, 2, 4, 6, 8], [9, 5, 4, 2, 0], [0, 1, 2, 9, 16, 17.5]])
@pytest.mark.parametrize("tilt", [0, 18.5])
def test_every_voxel_holds_the_field_at_its_place_in_the_patient(tmp_path, heights, tilt):
    gradient = np.array([40, 70, 110])
    down = np.array([0, np.cos(np.radians(tilt)), -np.sin(np.radians(tilt))])
    y, x = np.mgrid[:6, :7]
    plane = x[..., None] * SPACING[0] * np.array([1, 0, 0]) + y[..., None] * SPACING[1] * down
    positions = np.outer(heights, [0, 0, 1])
    field = np.rint((positions[:, None, None] + plane) @ gradient).astype(np.int16)
    dicom(tmp_path, field, positions, (1, 0, 0, *down))

    volume = read_volume(tmp_path)
    places = np.moveaxis(np.indices(volume.voxels.shape)[::-1], 0, -1) @ volume.axes.T
    assert np.abs(values(volume) - places @ gradient).max() <= 1
    assert places[-1, 0, 0] == pytest.approx([0, 0, max(heights)])
    assert describe_volume(tmp_path).tilt_deg == pytest.approx(tilt, abs=1e-4)


def test_a_tiny_gap_does_not_outgrow_the_memory(tmp_path):
    dicom(tmp_path, sample(), [(0, 0, z) for z in (0, 0.01, 50, 100, 150)])
    assert read_volume(tmp_path).extent == (7, 6, 512)


def test_sagittal_slices(tmp_path):
    dicom(tmp_path, sample(), [(2 * z, 0, 0) for z in range(5)], (0, 1, 0, 0, 0, -1))
    volume = read_volume(tmp_path)
    assert np.array_equal(values(volume), sample()[::-1])
    assert np.allclose(volume.axes, [[0, 0, -2], [0.5, 0, 0], [0, -0.75, 0]])


def test_several_series_are_listed_and_one_is_picked(tmp_path):
    dicom(tmp_path, sample(), series=2, SeriesDescription="Bone")
    dicom(tmp_path, sample()[:1], series=1, prefix="scout")
    assert read_volume(tmp_path).extent == (7, 6, 5)
    dicom(tmp_path, sample()[:3], series=7, SeriesDescription="Soft", prefix="b")
    with pytest.raises(
        InputError, match=r"2 series(.|\n)*--series 2: Bone, 7x6x5\n.*--series 7: Soft, 7x6x3"
    ):
        read_volume(tmp_path)
    for name in ("7", "soft", "1.2.3.7"):
        assert read_volume(tmp_path, series=name).extent == (7, 6, 3)
    with pytest.raises(InputError, match="no series '9'"):
        read_volume(tmp_path, series="9")


def test_repeated_positions_are_time_frames(tmp_path):
    for time in (0, 1):
        dicom(
            tmp_path, sample() + time, prefix=f"{1 - time}-", InstanceNumber=lambda z, time=time: 5 * time + z
        )
    with pytest.raises(InputError, match=r"2 volumes.*--time"):
        read_volume(tmp_path)
    assert np.array_equal(values(read_volume(tmp_path, time=1)), sample() + 1)


@pytest.mark.parametrize("compressor", ["JPEG2000", "JPEG", "RLE"])
def test_compressed_slices_whole_and_cut_off(tmp_path, compressor, capfd):
    stack = sample(shape=(3, 40, 40))
    dicom(tmp_path, stack, RescaleSlope=1, RescaleIntercept=-1000)
    for path in tmp_path.iterdir():
        header = pydicom.dcmread(path)
        if compressor == "RLE":
            header.compress(pydicom.uid.RLELossless)
        else:
            writer = SimpleITK.ImageFileWriter()
            writer.SetImageIO("GDCMImageIO")
            writer.Execute(SimpleITK.GetImageFromArray(header.pixel_array), str(path), True, -1)
            writer.SetCompressor(compressor)
            writer.Execute(SimpleITK.GetImageFromArray(header.pixel_array))
            packed = pydicom.dcmread(path)
            assert packed.file_meta.TransferSyntaxUID.is_compressed
            header.file_meta.TransferSyntaxUID = packed.file_meta.TransferSyntaxUID
            header["PixelData"] = packed["PixelData"]
        header.save_as(path)
    assert np.array_equal(values(read_volume(tmp_path)), stack - 1000)
    capfd.readouterr()
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match=f"cut off.*{path.name}"):
        read_volume(tmp_path)
    assert capfd.readouterr() == ("", "")


def test_a_cut_off_slice_is_never_left_out(tmp_path):
    dicom(tmp_path, sample())
    whole = (tmp_path / "2.dcm").read_bytes()
    for length in range(0, len(whole), 11):
        (tmp_path / "2.dcm").write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"2\.dcm"):
            read_volume(tmp_path)


def test_one_slice_points_to_its_folder(tmp_path):
    dicom(tmp_path, sample())
    with pytest.raises(InputError, match=r"one 2D image .* folder"):
        read_volume(tmp_path / "0.dcm")


def test_slices_off_the_line_are_refused(tmp_path):
    dicom(tmp_path, sample(), [(5 * (z == 2), 0, z) for z in range(5)])
    with pytest.raises(InputError, match="5 mm to the side"):
        read_volume(tmp_path)


def test_the_real_tilted_series_passes_through_its_own_slices(data):
    volume = read_volume(data / "volumes" / "dicom_tilted")
    headers = [pydicom.dcmread(path) for path in sorted((data / "volumes" / "dicom_tilted").iterdir())]
    origin = min((header.ImagePositionPatient for header in headers), key=lambda position: position[2])
    for header in headers[::3]:
        x, y, z = np.linalg.solve(volume.axes, np.subtract(header.ImagePositionPatient, origin))
        assert (x, y) == pytest.approx((0, 0), abs=1e-3)
        nearest = volume.voxels[round(z)] + volume.offset
        assert np.corrcoef(nearest.ravel(), header.pixel_array.ravel())[0, 1] > 0.998
