"""VTK's CPU ray caster, set up to draw the same scene from the same camera."""

import ctypes
import math
import os

import numpy as np

from raycast.camera import opacity_unit
from raycast.grid.scene import Scene
from raycast.grid.shading import AMBIENT, DIFFUSE, SPECULAR
from raycast.settings import View


class VtkRenderer:
    """vtkFixedPointVolumeRayCastMapper, trilinear, one ray a pixel. The volume's axes must be the world's."""

    def __init__(self, scene: Scene, threads: int) -> None:
        os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkEGLRenderWindow")
        import vtk
        from vtk.util import numpy_support

        self.scene, self._vtk, self._arrays = scene, vtk, numpy_support
        volume = scene.volume
        grid = vtk.vtkImageData(dimensions=volume.extent, spacing=tuple(np.diag(volume.axes)))
        grid.GetPointData().SetScalars(numpy_support.numpy_to_vtk(volume.voxels.ravel()))
        self._mapper = mapper = vtk.vtkFixedPointVolumeRayCastMapper(
            number_of_threads=threads,
            auto_adjust_sample_distances=False,
            image_sample_distance=1,
            sample_distance=scene.step,
        )
        mapper.SetInputData(grid)

        colour, opacity = vtk.vtkColorTransferFunction(), vtk.vtkPiecewiseFunction()
        for value, (*rgb, alpha) in zip(scene.transfer.values, scene.transfer.rgba, strict=True):
            colour.AddRGBPoint((value - volume.offset) / volume.scale, *rgb)
            opacity.AddPoint((value - volume.offset) / volume.scale, alpha)
        look = vtk.vtkVolumeProperty(
            shade=int(scene.sampling.shade), ambient=AMBIENT, diffuse=DIFFUSE, specular=SPECULAR
        )
        look.SetColor(colour)
        look.SetScalarOpacity(opacity)
        look.SetScalarOpacityUnitDistance(opacity_unit(scene.sampling.opacity_unit, scene.low, scene.high))
        look.SetInterpolationTypeToLinear()

        self._renderer, self._window = vtk.vtkRenderer(), vtk.vtkRenderWindow()
        self._renderer.AddVolume(vtk.vtkVolume(mapper=mapper, property=look))
        self._window.SetOffScreenRendering(True)
        self._window.SetMultiSamples(0)
        self._window.AddRenderer(self._renderer)

    def draw(self, view: View) -> None:
        ours, camera = self.scene.camera(view), self._renderer.GetActiveCamera()
        azimuth, elevation = math.radians(view.azimuth), math.radians(view.elevation)
        towards_eye = [math.cos(azimuth), math.sin(azimuth), math.tan(elevation)]
        camera.SetFocalPoint(*ours.centre)
        camera.SetPosition(*ours.centre + np.multiply(towards_eye, ours.distance * math.cos(elevation)))
        camera.SetViewUp(0, 0, 1)
        camera.SetParallelProjection(view.perspective is None)
        camera.SetParallelScale(view.size * ours.pitch / 2)
        camera.SetViewAngle(view.perspective or 30)
        self._renderer.ResetCameraClippingRange()
        self._window.SetSize(view.size, view.size)
        self._window.Render()

    def picture(self) -> np.ndarray:
        """The last frame over black, as RGB from 0 to 1."""
        grab = self._vtk.vtkWindowToImageFilter(input=self._window, should_rerender=False)
        grab.ReadFrontBufferOff()
        grab.Update()
        pixels = self._arrays.vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars())
        return pixels.reshape(*self._window.GetSize(), 3)[::-1] / 255

    def cast_picture(self) -> np.ndarray:
        """The same as the rays left it. On its way to the window it is stretched by a pixel and filtered."""
        image = self._mapper.GetRayCastImage()
        (left, bottom), (width, height) = image.GetImageOrigin(), image.GetImageInUseSize()
        address = ctypes.cast(int(image.GetImage().split("_")[1], 16), ctypes.POINTER(ctypes.c_uint16))
        held = np.ctypeslib.as_array(address, (*image.GetImageMemorySize()[::-1], 4))
        picture = np.zeros((*self._window.GetSize(), 4))
        picture[bottom : bottom + height, left : left + width] = held[:height, :width] / 32767
        return picture[::-1]


def psnr(picture: np.ndarray, other: np.ndarray) -> float:
    """Peak signal-to-noise ratio of two pictures' RGB, in dB."""
    return -10 * math.log10(np.mean((picture[..., :3] - other[..., :3]) ** 2))
