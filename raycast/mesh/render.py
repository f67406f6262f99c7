"""Pictures of tetrahedral meshes, on all cores."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from raycast.camera import Camera, opacity_unit
from raycast.errors import InputError
from raycast.mesh.cells import CellMesh, prepare
from raycast.mesh.files import read_mesh
from raycast.mesh.hits import CELLS, NEXT, MeshFrame, find_hits
from raycast.mesh.optics import Optics
from raycast.mesh.transfer import default_transfer, field_transfer
from raycast.mesh.walk import walk_rays
from raycast.settings import Sampling, View
from raycast.threads import in_order
from raycast.transfer import TransferFunction

# With skipping, a ray ends once less than this share of light gets through.
CUTOFF = 1 / 2048
BANDS = 32


@dataclass(frozen=True, eq=False)
class MeshPicture:
    """image: rows x columns x premultiplied RGBA.

    segments: a row (entry face, pixel, cells crossed) for each time that a ray entered the mesh.
        The entry face counts among the external faces.
    """

    image: NDArray[np.float32]
    segments: NDArray[np.int32]
    frame: MeshFrame

    @property
    def cells_crossed(self) -> int:
        return int(self.segments[:, CELLS].sum(dtype=np.int64))

    def paths(self, segments: NDArray[np.int32]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Walk some segments again. The i-th crosses cells[starts[i]:starts[i + 1]]."""
        starts = np.append(0, np.cumsum(segments[:, CELLS], dtype=np.int64))
        hits = np.column_stack([segments, np.full(len(segments), -1, np.int32)])
        cells = np.empty(starts[-1], np.int64)
        first_hits, no_pixels = np.arange(len(hits), dtype=np.int32), np.empty((0, 4), np.float32)
        walk_rays(self.frame, first_hits, hits, no_pixels, starts, cells)
        return starts, cells


class MeshRenderer:
    """Renders one mesh from any view. A view's pitch is in the mesh's own units.

    Each cell is integrated exactly, so of `sampling` only `skip` and `opacity_unit` apply.
    """

    def __init__(
        self,
        mesh: CellMesh,
        transfer: TransferFunction | None = None,
        sampling: Sampling | None = None,
        threads: int | None = None,
    ) -> None:
        self.mesh, self.sampling = mesh, sampling or Sampling()
        self.transfer = transfer or default_transfer(mesh.scalar.values)
        self.threads = threads
        values = mesh.scalar.values
        self._optics = Optics.of(self.transfer, values.min(), values.max())
        self._values = self._optics.in_bins(values)
        faces = mesh.external[:, None]
        self._outer_vertices = mesh.cells[faces >> 2, (faces + np.arange(1, 4)) & 3]

    @classmethod
    def open(
        cls,
        path: Path | str,
        field: str | None = None,
        tf: str | Path | None = None,
        sampling: Sampling | None = None,
    ) -> "MeshRenderer":
        """Read and prepare a file. `tf` names a preset or a transfer function's file."""
        mesh = prepare(read_mesh(path), field)
        return cls(mesh, field_transfer(tf, mesh.scalar.values), sampling)

    def render(self, view: View) -> NDArray[np.float32]:
        return self.cast(view, keep_segments=False).image

    def cast(self, view: View, keep_segments: bool = True) -> MeshPicture:
        frame = self._frame(view)
        outlines, margins = _outlines(frame, self._outer_vertices)
        rows = outlines[:, :, 1].T
        tops, bottoms = np.minimum.reduce(rows) - margins, np.maximum.reduce(rows) + margins
        image = np.zeros((view.size, view.size, 4), np.float32)
        height = -(-view.size // BANDS)

        def cast_band(first: int) -> NDArray[np.int32]:
            faces = np.flatnonzero((bottoms >= first) & (tops <= first + height))
            heads = np.empty((min(height, view.size - first), view.size), np.int32)
            room, found = 0, 4 * heads.size
            while found > room:
                room = found
                heads.fill(-1)
                hits, depths = np.empty((room, 4), np.int32), np.empty(room, np.float32)
                found = find_hits(frame, faces, outlines, margins, first, heads, hits, depths)
            hits, no_paths = hits[:found], np.empty(0, np.int64)
            walk_rays(frame, heads[heads >= 0], hits, image.reshape(-1, 4), no_paths, no_paths)
            return hits[np.flatnonzero(hits[:, CELLS]) if keep_segments else [], :NEXT]

        bands = in_order(cast_band, range(0, view.size, height), self.threads, spare=BANDS)
        return MeshPicture(image, np.concatenate(list(bands)), frame)

    def _frame(self, view: View) -> MeshFrame:
        mesh = self.mesh
        camera = Camera.facing(view, mesh.low, mesh.high)
        pixels = np.linalg.norm(mesh.high - mesh.low) / camera.pitch
        if not 1e-12 < pixels < 1e12:
            raise InputError(f"a pitch of {camera.pitch:g} makes this mesh {pixels:g} pixels wide")
        axes = np.stack([camera.right, -camera.up, camera.forward]) / camera.pitch
        vertices = np.zeros((len(mesh.points), 4), np.float32)
        # Not a matrix product, whose rounding may differ from row to row: equal points must stay equal.
        relative = (mesh.points - camera.centre).T
        for column, axis in enumerate(axes):
            vertices[:, column] = relative[0] * axis[0] + relative[1] * axis[1] + relative[2] * axis[2]
        if not mesh.scalar.per_cell:
            vertices[:, 3] = self._values
        return MeshFrame(
            cells=mesh.cells,
            vertices=vertices,
            cell_values=self._values if mesh.scalar.per_cell else np.empty(0, np.float32),
            external=mesh.external,
            table=self._optics.table,
            size=int(view.size),
            spread=camera.pitch / camera.distance if camera.perspective else 0.0,
            near=-camera.distance / camera.pitch,
            units_per_pixel=camera.pitch / opacity_unit(self.sampling.opacity_unit, mesh.low, mesh.high),
            cutoff=CUTOFF if self.sampling.skip else -1.0,
        )


def _outlines(
    frame: MeshFrame, corners: NDArray[np.int32]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each face's corners as (column, row), and how far rounding may move its edges.

    A ray is taken as a whole line, so faces behind the eye count. One that reaches the eye's plane has no
    outline, and gets a margin that covers the picture.
    """
    points = frame.vertices[corners.T, :3].astype(np.float64)
    scale = 1 + points[..., 2] * frame.spread
    smallest = np.maximum(np.minimum.reduce(scale), -np.maximum.reduce(scale))
    bounded = smallest > 1e-6
    outlines = points[..., :2] / np.where(bounded, scale, np.inf)[..., None] + (frame.size - 1) / 2
    reach = (np.abs(frame.vertices[:, :3]).max() + frame.size) * (1 + frame.size * frame.spread)
    margins = np.where(bounded, 1e-6 * reach / np.maximum(smallest, 1e-6), frame.size)
    return np.ascontiguousarray(outlines.transpose(1, 0, 2)), margins
