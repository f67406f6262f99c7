"""Reading volumes and traces, against the usual library call for each, in CPU seconds.

python -m benchmarks.inputs [MILLIONS_OF_SAMPLES [VOLUME_SIDE]]
"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import SimpleITK

from benchmarks.clock import timed
from raycast.phantom import vessel_phantom
from raycast.readers.volumes import read_volume
from raycast.settings import Mode
from raycast.trace import Trace
from raycast.trace_files import read_trace, write_native, write_text


def compare(name: str, ours: Callable[[], object], peer_name: str, peer: Callable[[], object]) -> None:
    ours()  # loads the libraries
    mine, theirs = timed(ours).cpu, timed(peer).cpu
    print(f"{name:20} {mine:5.2f} s {peer_name:>24} {theirs:5.2f} s {theirs / mine:5.1f}x")


def traces(folder: Path, samples: int) -> None:
    walk = np.random.default_rng(0).integers(-1, 2, (samples, 3), np.int16).cumsum(axis=0, dtype=np.int16)
    points = (walk % 512).astype(np.uint16)
    trace = Trace((512, 512, 512), Mode.FAST, lambda: iter(np.array_split(points, samples // 2**18 + 1)))
    text, native, other = folder / "t.txt", folder / "t.npz", folder / "peer.npz"

    def count(path: Path) -> int:
        return sum(map(len, read_trace(path).chunks()))

    save_text, save = partial(np.savetxt, folder / "peer.txt", points, "%d"), np.savez_compressed
    compare("write text trace", partial(write_text, text, trace), "numpy.savetxt", save_text)
    compare("read text trace", partial(count, text), "numpy.loadtxt", partial(np.loadtxt, text))
    compare(
        "write native trace",
        partial(write_native, native, trace),
        save.__name__,
        partial(save, other, points),
    )
    compare("read native trace", partial(count, native), "numpy.load", lambda: np.load(other)["arr_0"])
    print(f"native trace: {native.stat().st_size / samples:.2f} bytes a sample")


def volumes(folder: Path, side: int) -> None:
    image = SimpleITK.GetImageFromArray(vessel_phantom(side).voxels.astype(np.int16) - 1000)
    for name in ("a.nii", "a.nii.gz", "a.nrrd", "packed.nrrd", "a.mha", "packed.mha", "a.vtk", "a.tif"):
        path = folder / name
        SimpleITK.WriteImage(image, path, name.startswith("packed"), 1)
        peer = lambda path=path: SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(path))  # noqa: E731
        compare(f"read {name}", partial(read_volume, path), "SimpleITK, to an array", peer)
        path.unlink()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        traces(Path(scratch), int(float(sys.argv[1]) * 1e6) if sys.argv[1:] else 3_000_000)
        volumes(Path(scratch), int(sys.argv[2]) if sys.argv[2:] else 320)
