"""Mesh frames against VTK's unstructured-grid ray caster, with one thread each, in CPU seconds.

python -m benchmarks.meshes MESH [SIZE ...]     frames, and the cost of modelling them on the Cell
python -m benchmarks.meshes                     preparation and memory, on grids of 1 and 10 million cells
"""

import itertools
import os
import sys
import tracemalloc
from collections.abc import Callable

import numpy as np

from benchmarks.clock import timed
from cellmodel.machine import Machine
from cellmodel.vfray import time_mesh
from raycast.camera import Camera, opacity_unit
from raycast.mesh.cells import prepare
from raycast.mesh.files import read_mesh
from raycast.mesh.mesh import Mesh
from raycast.mesh.render import MeshRenderer
from raycast.mesh.split import split_grid
from raycast.settings import View

DIRECTIONS = [(30, 20), (200, -35), (100, 70)]


def vtk_renderer(ours: MeshRenderer, size: int) -> Callable[[View], np.ndarray]:
    """The same cells, transfer function and camera, at one ray a pixel. Returns frames as RGB from 0 to 1."""
    os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkEGLRenderWindow")
    import vtk
    from vtk.util import numpy_support

    mesh = ours.mesh
    grid, points, cells = vtk.vtkUnstructuredGrid(), vtk.vtkPoints(), vtk.vtkCellArray()
    points.SetData(numpy_support.numpy_to_vtk(mesh.points.astype(np.float32), deep=True))
    cells.SetData(
        4, numpy_support.numpy_to_vtkIdTypeArray(mesh.cells[:, :4].astype(np.int64).ravel(), deep=True)
    )
    grid.SetPoints(points)
    grid.SetCells(vtk.VTK_TETRA, cells)
    grid.GetPointData().SetScalars(numpy_support.numpy_to_vtk(mesh.scalar.values, deep=True))

    colour, extinction = vtk.vtkColorTransferFunction(), vtk.vtkPiecewiseFunction()
    for value, (*rgb, opacity) in zip(ours.transfer.values, ours.transfer.rgba, strict=True):
        colour.AddRGBPoint(value, *rgb)
        extinction.AddPoint(value, -np.log1p(-opacity))
    mapper, volume = vtk.vtkUnstructuredGridVolumeRayCastMapper(), vtk.vtkVolume()
    mapper.SetInputData(grid)
    mapper.SetNumberOfThreads(1)
    mapper.AutoAdjustSampleDistancesOff()
    volume.SetMapper(mapper)
    volume.GetProperty().SetColor(colour)
    volume.GetProperty().SetScalarOpacity(extinction)
    volume.GetProperty().SetScalarOpacityUnitDistance(opacity_unit(None, mesh.low, mesh.high))
    scene, window = vtk.vtkRenderer(), vtk.vtkRenderWindow()
    scene.AddVolume(volume)
    window.SetOffScreenRendering(True)
    window.SetMultiSamples(0)
    window.SetSize(size, size)
    window.AddRenderer(scene)

    def render(view: View) -> np.ndarray:
        camera, eye = Camera.facing(view, mesh.low, mesh.high), scene.GetActiveCamera()
        eye.ParallelProjectionOn()
        eye.SetParallelScale(camera.pitch * size / 2)
        eye.SetPosition(*camera.eye)
        eye.SetFocalPoint(*camera.centre)
        eye.SetViewUp(*camera.up)
        scene.ResetCameraClippingRange()
        window.Render()
        pixels = vtk.vtkUnsignedCharArray()
        window.GetPixelData(0, 0, size - 1, size - 1, 1, pixels, 0)
        return numpy_support.vtk_to_numpy(pixels).reshape(size, size, 3)[::-1] / 255

    return render


def frames(path: str, sizes: list[int]) -> None:
    ours = MeshRenderer(prepare(read_mesh(path)), threads=1)
    for size in sizes:
        views = [View(size, *direction) for direction in DIRECTIONS]
        theirs = vtk_renderer(ours, size)
        difference = np.abs(theirs(views[0]) - ours.render(views[0])[..., :3]).mean()
        mine, peer = np.mean(
            [[timed(job, view).cpu for job in (ours.render, theirs)] for view in views], axis=0
        )
        pictures = [ours.cast(view) for view in views]
        time_mesh(pictures[0], [Machine()], True)
        plain, buffered = (
            np.mean([timed(time_mesh, picture, [Machine()], buffer).cpu for picture in pictures])
            for buffer in (False, True)
        )
        print(
            f"{size}: ours {mine:.3f} s, VTK {peer:.3f} s, {peer / mine:.1f}x; "
            f"pictures differ by {difference:.4f}; modelling costs {plain / mine:.1f}x ours, "
            f"or {buffered / mine:.1f}x with the face buffer"
        )


def grid_mesh(side: int, shuffled: bool) -> Mesh:
    """`shuffled` numbers vertices and cells at random, which is the worst case for the processor's caches."""
    points = np.indices((side,) * 3, np.float32).reshape(3, -1).T[:, ::-1].copy()
    cells = split_grid(side, side, side)
    if shuffled:
        random = np.random.default_rng(0)
        order = random.permutation(len(points))
        points, cells = points[order], np.argsort(order)[random.permutation(cells)]
    return Mesh(points, cells)


def preparation() -> None:
    MeshRenderer(prepare(grid_mesh(4, False))).render(View())  # loads the compiled code
    for side, shuffled in itertools.product((60, 127), (False, True)):
        tracemalloc.start()
        mesh = grid_mesh(side, shuffled)
        renderer, seconds, _ = timed(lambda mesh: MeshRenderer(prepare(mesh), threads=1), mesh)
        tracemalloc.reset_peak()
        renderer.render(View())
        peak, cells = tracemalloc.get_traced_memory()[1], len(mesh.tetrahedra)
        tracemalloc.stop()
        print(
            f"{cells:,} cells, {'shuffled' if shuffled else 'in order'}: prepared in {seconds:.2f} s; "
            f"{peak / cells:.0f} bytes a cell to render"
        )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        frames(sys.argv[1], [int(size) for size in sys.argv[2:]] or [512, 1024])
    else:
        preparation()
