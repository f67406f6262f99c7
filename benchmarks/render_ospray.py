"""OSPRay 3's scivis renderer through its C interface, set up to draw the same scene from the same camera."""

import atexit
import ctypes
from ctypes import c_char_p, c_int, c_int64, c_void_p
from pathlib import Path

import numpy as np

from raycast.camera import opacity_unit
from raycast.grid.scene import Scene
from raycast.settings import View

# From OSPEnums.h.
DATA, INSTANCE, TRANSFER_FUNCTION, MODEL = (0x8000000 + n for n in (100, 108, 113, 115))
USHORT, UINT, FLOAT, VEC3F, BOX1F = 3500, 4500, 6000, 6002, 10000
RGBA32F, COLOUR_CHANNEL, TASK_FINISHED = 3, 1, 100000
TABLE_ENTRIES = 1024


def load_ospray(prefix: Path, threads: int) -> ctypes.CDLL:
    library = ctypes.CDLL(str(prefix / "lib" / "libospray.so"), ctypes.RTLD_GLOBAL)
    arguments = (c_char_p * 2)(b"benchmark", f"--osp:num-threads={threads}".encode())
    if library.ospInit(ctypes.byref(c_int(2)), arguments):
        raise OSError(f"OSPRay in {prefix} would not start")
    # Left to its static destructors, OSPRay can deadlock at exit.
    atexit.register(library.ospShutdown)
    return library


class OsprayRenderer:
    """Unshaded and parallel, trilinear, one ray a pixel. The volume's axes must be the world's."""

    def __init__(self, library: ctypes.CDLL, scene: Scene) -> None:
        self.scene, self._library = scene, library
        self._shared: list[np.ndarray] = []
        volume = scene.volume
        low, high = int(volume.voxels.min()), int(volume.voxels.max())
        rgba = scene.transfer(np.linspace(low, high, TABLE_ENTRIES) * volume.scale + volume.offset)
        # OSPRay's opacity is a coefficient of extinction.
        unit = opacity_unit(scene.sampling.opacity_unit, scene.low, scene.high)
        extinction = -np.log1p(-rgba[:, 3]) / unit
        transfer = self._new(
            "TransferFunction",
            b"piecewiseLinear",
            color=self._data(rgba[:, :3].astype(np.float32), VEC3F, TABLE_ENTRIES),
            opacity=self._data(extinction.astype(np.float32), FLOAT, TABLE_ENTRIES),
            value=(BOX1F, np.float32([low, high])),
        )
        grid = self._new(
            "Volume",
            b"structuredRegular",
            data=self._data(volume.voxels, USHORT, *volume.extent),
            gridSpacing=(VEC3F, np.float32(np.diag(volume.axes))),
        )
        model = self._new(
            "VolumetricModel", grid, transferFunction=(TRANSFER_FUNCTION, np.uint64(transfer.value))
        )
        group = self._new("Group", volume=self._data(np.uint64([model.value]), MODEL, 1))
        instance = self._new("Instance", group)
        self._world = self._new("World", instance=self._data(np.uint64([instance.value]), INSTANCE, 1))
        rate = FLOAT, np.float32(1 / scene.sampling.step)
        # The point filter sends rays through pixel centres.
        self._renderer = self._new(
            "Renderer",
            b"scivis",
            volumeSamplingRate=rate,
            pixelFilter=(UINT, np.uint32(0)),
        )
        self._size, self._frame = 0, c_void_p()

    def draw(self, view: View) -> None:
        ours = self.scene.camera(view)
        vectors = {"position": ours.eye, "direction": ours.forward, "up": ours.up}
        camera = self._new(
            "Camera",
            b"orthographic",
            height=(FLOAT, np.float32(view.size * ours.pitch)),
            **{name: (VEC3F, np.float32(vector)) for name, vector in vectors.items()},
        )
        if self._size != view.size:
            self._size = view.size
            self._frame = self._new("FrameBuffer", view.size, view.size, RGBA32F, COLOUR_CHANNEL)
        future = self._call("RenderFrame", self._frame, self._renderer, camera, self._world)
        self._call("Wait", future, TASK_FINISHED)

    def picture(self) -> np.ndarray:
        mapped = self._call("MapFrameBuffer", self._frame, COLOUR_CHANNEL)
        floats = ctypes.cast(mapped, ctypes.POINTER(ctypes.c_float))
        picture = np.ctypeslib.as_array(floats, (self._size, self._size, 4))[::-1].copy()
        self._call("UnmapFrameBuffer", mapped, self._frame)
        return picture

    def _call(self, name: str, *arguments: object) -> c_void_p:
        function = getattr(self._library, f"osp{name}")
        function.restype = c_void_p
        return c_void_p(function(*arguments))

    def _new(self, kind: str, *arguments: object, **parameters: tuple[int, object]) -> c_void_p:
        handle = self._call(f"New{kind}", *arguments)
        for name, (code, value) in parameters.items():
            held = np.array(value)
            self._call("SetParam", handle, name.encode(), code, c_void_p(held.ctypes.data))
        self._call("Commit", handle)
        return handle

    def _data(self, array: np.ndarray, code: int, *counts: int) -> tuple[int, np.uint64]:
        self._shared.append(array := np.ascontiguousarray(array))
        shape = [c_int64(number) for count in (*counts, 1, 1)[:3] for number in (count, 0)]
        return DATA, np.uint64(
            self._new("SharedData", c_void_p(array.ctypes.data), code, *shape, None, None).value
        )
