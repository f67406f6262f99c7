"""Tells volumes, meshes and traces apart, and sums up each."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from raycast.errors import InputError
from raycast.mesh.files import is_mesh, read_mesh
from raycast.readers.table import is_text
from raycast.readers.volumes import describe_volume, is_volume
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
            f"{path}: not a volume, mesh or trace of a known kind; raw bytes need --shape and --dtype"
        )
    else:
        return {"kind": "trace", **_describe_trace(read_trace(path, extent))}
    if extent is not None:
        raise InputError(f"--extent is only for traces, but {path} is a {facts['kind']}")
    return facts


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
        "made_by": dict(trace.made_by),
    }
