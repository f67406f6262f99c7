"""Writes one array in every format, with other libraries than those that read it wherever there is one."""

import nibabel
import nrrd
import numpy as np
import pydicom
import pytest
import SimpleITK
import tifffile
from PIL import Image
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, generate_uid

SPACING = (0.5, 0.75, 2.0)


def sample(dtype="int16", shape=(5, 6, 7)):
    low = -100 if np.dtype(dtype).kind != "u" else 0
    return np.random.default_rng(3).integers(low, low + 220, shape).astype(dtype)


def values(volume):
    return volume.voxels * volume.scale + volume.offset


def itk(path, array, compress=False, direction=None):
    image = SimpleITK.GetImageFromArray(array, isVector=False)
    image.SetSpacing((*SPACING, 1)[: array.ndim])
    if direction is not None:
        image.SetDirection(np.ravel(direction).tolist())
    SimpleITK.WriteImage(image, str(path), compress)


def nifti2(path, array):
    nibabel.Nifti2Image(array.T, np.diag([-SPACING[0], -SPACING[1], SPACING[2], 1])).to_filename(path)


def pynrrd(encoding):
    return lambda path, array: nrrd.write(str(path), array.T, {"encoding": encoding, "spacings": SPACING})


def vtk_image(array, cells=False):
    data_model = pytest.importorskip("vtkmodules.vtkCommonDataModel")
    image = data_model.vtkImageData()
    image.SetDimensions(*(side + cells for side in array.shape[::-1]))
    image.SetSpacing(SPACING)
    (image.GetCellData() if cells else image.GetPointData()).SetScalars(vtk_array(array.ravel(), "my values"))
    return image


def vtk_array(array, name):
    converted = pytest.importorskip("vtkmodules.util.numpy_support").numpy_to_vtk(array, deep=True)
    converted.SetName(name)
    return converted


def vtk_save(path, image, *settings):
    if path.suffix == ".vti":
        writer = pytest.importorskip("vtkmodules.vtkIOXML").vtkXMLImageDataWriter()
    else:
        writer = pytest.importorskip("vtkmodules.vtkIOLegacy").vtkStructuredPointsWriter()
    for setting in settings:
        getattr(writer, setting)()
    writer.SetFileName(str(path))
    writer.SetInputData(image)
    writer.Write()


def vtk(*settings):
    return lambda path, array: vtk_save(path, vtk_image(array), *settings)


def imagej(path, array):
    resolution = 1 / SPACING[0], 1 / SPACING[1]
    tifffile.imwrite(
        path, array, imagej=True, resolution=resolution, metadata={"axes": "ZYX", "spacing": 2.0}
    )


def ome(path, array):
    sizes = {f"PhysicalSize{axis}": step for axis, step in zip("XYZ", SPACING, strict=True)}
    tifffile.imwrite(path, array, ome=True, metadata={"axes": "ZYX", **sizes})


def pillow(compression):
    def write(path, array):
        first, *rest = (Image.fromarray(plane.astype(np.float32)) for plane in array)
        first.save(path, save_all=True, append_images=rest, compression=compression)

    return write


def dicom_header(pixels, series=1, **tags):
    header = pydicom.Dataset()
    header.file_meta = pydicom.dataset.FileMetaDataset()
    header.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    header.SOPClassUID, header.SOPInstanceUID = CTImageStorage, generate_uid()
    header.SeriesInstanceUID, header.SeriesNumber, header.Modality = f"1.2.3.{series}", series, "CT"
    header.set_pixel_data(pixels, "MONOCHROME2", 16)
    header.update(tags)
    return header


def dicom(folder, array, positions=None, orientation=(1, 0, 0, 0, 1, 0), prefix="", **tags):
    """File names and instance numbers are in no useful order. A tag may be a function of the slice."""
    folder.mkdir(exist_ok=True, parents=True)
    if positions is None:
        positions = [(0, 0, SPACING[2] * z) for z in range(len(array))]
    for z, number in enumerate(np.random.default_rng(1).permutation(len(array)).tolist()):
        own = {
            "InstanceNumber": number,
            "ImagePositionPatient": [round(float(value), 6) for value in positions[z]],
            "ImageOrientationPatient": [round(float(value), 8) for value in orientation],
            "PixelSpacing": [SPACING[1], SPACING[0]],
            **{key: value(z) if callable(value) else value for key, value in tags.items()},
        }
        dicom_header(array[z], **own).save_as(folder / f"{prefix}{number}.dcm", enforce_file_format=True)


def enhanced_dicom(path, array):
    def group(**sequences):
        made = pydicom.Dataset()
        for name, tags in sequences.items():
            item = pydicom.Dataset()
            item.update(tags)
            setattr(made, name, [item])
        return made

    shared = group(
        PixelMeasuresSequence={"PixelSpacing": [SPACING[1], SPACING[0]]},
        PlaneOrientationSequence={"ImageOrientationPatient": [1, 0, 0, 0, 1, 0]},
    )
    frames = [
        group(PlanePositionSequence={"ImagePositionPatient": [0, 0, -2.0 * z]}) for z in range(len(array))
    ]
    header = dicom_header(
        array[::-1].copy(), SharedFunctionalGroupsSequence=[shared], PerFrameFunctionalGroupsSequence=frames
    )
    header.save_as(path, enforce_file_format=True)


def packed_itk(path, array):
    itk(path, array, compress=True)


WITH_SPACING = {
    "a.nii": itk,
    "a.nii.gz": itk,
    "pair.hdr": itk,
    "two.nii": nifti2,
    "a.nrrd": itk,
    "gzip.nrrd": packed_itk,
    "a.nhdr": itk,
    "gzip.nhdr": packed_itk,
    "bzip2.nrrd": pynrrd("bzip2"),
    "ascii.nrrd": pynrrd("ascii"),
    "a.mha": itk,
    "zlib.mha": packed_itk,
    "a.mhd": itk,
    "zlib.mhd": packed_itk,
    "itk.vtk": itk,
    "ascii.vtk": vtk(),
    "binary.vtk": vtk("SetFileTypeToBinary"),
    "appended.vti": vtk(),
    "raw.vti": vtk("EncodeAppendedDataOff", "SetCompressorTypeToNone"),
    "ascii.vti": vtk("SetDataModeToAscii"),
    "imagej.tif": imagej,
    "ome.tif": ome,
    "enhanced.dcm": enhanced_dicom,
}
WRITERS = {
    **WITH_SPACING,
    "a.npy": np.save,
    "fortran.npy": lambda path, array: np.save(path, np.asfortranarray(array)),
    "a.npz": np.savez_compressed,
    "plain.tiff": tifffile.imwrite,
    "pillow.tif": pillow(None),
    "lzw.tif": pillow("tiff_lzw"),
}
