"""Tells volumes, meshes and traces apart, and sums up each."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from raycast.errors import InputError
from raycast.mesh.files import is_mesh, read_mesh
from raycast.readers.table import is_text
from raycast.readers.volumes import describe_volume, is_volume, reader_for
from raycast.settings import Mode
from raycast.trace import Trace
from raycast.trace_files import is_native, read_trace


def describe(
    path: Path | str, extent: tuple[int, int, int] | None = None, **selection: Any
) -> dict[str, Any]:
    """Facts for JSON, with `kind` first. `extent` is for a trace; the keywords are those of `read_volume`."""
    path = Path(path)
    if not selection and is_mesh(path):
        facts = {"kind": "mesh", **read_mesh(path).summary()}
    elif selection or (is_volume(path) and not is_native(path)):
        facts = {"kind": "volume", **asdict(describe_volume(path, **selection))}
    elif not (is_native(path) or is_text(path)):
        raise InputError(
            f"{path}: not a volume, mesh or trace of a known kind; "
            "text must be UTF-8, and raw bytes need --shape and --dtype"
        )
    else:
        return {"kind": "trace", **_describe_trace(read_trace(path, extent))}
    if extent is not None:
        raise InputError(f"--extent is only for traces, but {path} is a {facts['kind']}")
    return facts


def open_trace(path: Path, extent: tuple[int, int, int] | None, mode: Mode | None) -> Trace:
    """As `read_trace`, but says so where the file that it refuses is named as a volume or a mesh."""
    try:
        return read_trace(path, extent, mode)
    except InputError:
        if path.is_file() and not is_native(path) and (is_mesh(path) or reader_for(path)):
            kind = "mesh" if is_mesh(path) else "volume"
            raise InputError(
                f"{path}: a {kind} is not a trace; `voxmem run` or `voxmem trace` casts it"
            ) from None
        raise


def _describe_trace(trace: Trace) -> dict[str, Any]:
    samples, lowest, highest = 0, list(trace.extent), [0, 0, 0]
    for points in trace.chunks():
        samples += len(points)
        for axis, column in enumerate(points.T):
            lowest[axis] = min(lowest[axis], int(column.min()))
            highest[axis] = max(highest[axis], int(column.max()))
    return {
        "samples": samples,
        "extent": trace.extent,
        "mode": trace.mode.value,
        "lowest": lowest if samples else None,
        "highest": highest if samples else None,
        # The maker's notes may hold NaN, which JSON has no number for.
        "made_by": json.loads(json.dumps(dict(trace.made_by)), parse_constant=str),
    }
