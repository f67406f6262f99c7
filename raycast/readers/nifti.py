"""NIfTI 1 and 2, Analyze and MGH, through nibabel."""

import math
import sys
from pathlib import Path
from typing import Any

import numpy as np

from raycast.readers.scan import (
    MAX_INFLATION,
    RAS_TO_WORLD,
    Scan,
    Selection,
    check_grid,
    check_length,
    not_scalar,
    pick_time,
)

# The standard's intent codes from GENMATRIX to QUATERNION, then its RGB and RGBA vectors.
NON_SCALAR_INTENTS = {*range(1004, 1011), 2003, 2004}


def _import_nibabel() -> Any:
    """Without pydicom, which nibabel wants only for a header extension and which triples its import time."""
    hidden = sys.modules.setdefault("pydicom", None) is None  # type: ignore[arg-type]
    try:
        import nibabel
    finally:
        if hidden:
            del sys.modules["pydicom"]
    return nibabel


def _open(nibabel: Any, path: Path) -> Any:
    """`nibabel.load` rebuilds a file's name from its parts, and so cannot find one in mixed case."""
    if ".nii" in path.name.lower()[-8:]:
        with nibabel.openers.ImageOpener(str(path)) as stream:
            start = stream.read(nibabel.Nifti2Header.sizeof_hdr)
        for kind in (nibabel.Nifti1Image, nibabel.Nifti2Image):
            if kind.header_class.may_contain_header(start):
                return kind.from_file_map(kind.make_file_map({"image": str(path)}))
    return nibabel.load(path)


def read(path: Path, selection: Selection) -> Scan:
    nibabel = _import_nibabel()
    image = _open(nibabel, path)
    proxy, header = image.dataobj, image.header
    shape = tuple(map(int, proxy.shape[:3]))
    count = math.prod(map(int, proxy.shape[3:]))
    is_nifti = isinstance(header, nibabel.Nifti1Header)
    check_grid(shape, proxy.dtype)
    if is_nifti and count > 1 and int(header["intent_code"]) in NON_SCALAR_INTENTS:
        raise not_scalar(count)

    data_file = Path(proxy.file_like)
    size = math.prod(shape) * proxy.dtype.itemsize
    inflation = {".gz": MAX_INFLATION, ".mgz": MAX_INFLATION, ".bz2": size * count}
    packed = inflation.get(data_file.suffix.lower())
    check_length(data_file, size * count, 0 if packed else proxy.offset, packed or 1)
    with nibabel.openers.ImageOpener(str(data_file)) as stream:
        stream.seek(proxy.offset + size * pick_time(shape, count, selection.time))
        data = stream.read(size)
        # A packed stream's checksum is at its end.
        while packed and stream.read(1 << 24):
            pass
        if len(data) < size or (packed and stream.tell() < proxy.offset + size * count):
            raise EOFError("the data end before the header's last voxel")

    # Without either transform NIfTI has plain spacing, where nibabel would mirror x as Analyze does.
    unplaced = is_nifti and not (header["sform_code"] or header["qform_code"])
    axes = np.diag(header.get_zooms()[:3]) if unplaced else RAS_TO_WORLD @ image.affine[:3, :3]
    return Scan(
        "NIfTI" if is_nifti else type(image).__name__.removesuffix("Image"),
        np.frombuffer(data, proxy.dtype).reshape(shape[::-1]),
        axes.astype(np.float64),
        float(proxy.slope),
        float(proxy.inter),
    )
