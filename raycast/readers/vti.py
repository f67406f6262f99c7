"""VTK XML image data, through VTK."""

from pathlib import Path

import numpy as np

from raycast.errors import InputError
from raycast.readers.scan import (
    MAX_INFLATION,
    Scan,
    Selection,
    check_grid,
    check_length,
    not_scalar,
    pick_array,
    pick_time,
)


def read(path: Path, selection: Selection) -> Scan:
    try:
        from vtkmodules.util.numpy_support import vtk_to_numpy
        from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline
        from vtkmodules.vtkIOXML import vtkXMLImageDataReader
    except ImportError:
        raise InputError("reading .vti needs the VTK extra: pip install 'voxmem[vtk]'") from None

    # Where raw appended data are cut off, VTK says nothing and leaves the array unfilled.
    with path.open("rb") as stream:
        stream.seek(max(path.stat().st_size - 256, 0))
        if b"</VTKFile>" not in stream.read():
            raise EOFError("it does not end with </VTKFile>")
    # VTK reports any other fault as an event and goes on with what it has.
    faults: list[str] = []
    reader = vtkXMLImageDataReader()
    reader.AddObserver("ErrorEvent", lambda _source, event: faults.append(event))  # type: ignore[arg-type]
    reader.SetFileName(str(path))
    reader.UpdateInformation()
    if faults:
        raise ValueError("VTK cannot parse it as XML image data")
    ends = reader.GetOutputInformation(0).Get(vtkStreamingDemandDrivenPipeline.WHOLE_EXTENT())
    shape = np.subtract(ends[1::2], ends[::2]) + 1
    check_grid(shape.tolist(), np.uint8)
    # LZMA packs about seven times as tightly as deflate can.
    check_length(path, int(np.prod(shape - 1)), inflation=8 * MAX_INFLATION)
    pick_time(shape.tolist(), 1, selection.time)
    reader.Update()
    if faults:
        raise EOFError("VTK cannot read all of its arrays")

    image = reader.GetOutput()
    places = [(image.GetCellData(), shape - 1), (image.GetPointData(), shape)]
    arrays = {
        data.GetArrayName(index): (data.GetArray(index), sides)
        for data, sides in places
        for index in range(data.GetNumberOfArrays())
        if data.GetArray(index)
    }
    active = image.GetPointData().GetScalars() or image.GetCellData().GetScalars()
    array, sides = arrays[pick_array(list(arrays), selection.array, active.GetName() if active else None)]
    if array.GetNumberOfComponents() > 1:
        raise not_scalar(array.GetNumberOfComponents())
    check_grid(sides.tolist(), np.uint8)
    direction = np.reshape(image.GetDirectionMatrix().GetData(), (3, 3))
    return Scan("VTK XML", vtk_to_numpy(array).reshape(sides[::-1]), direction * image.GetSpacing())
