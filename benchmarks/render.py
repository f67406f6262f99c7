"""Grid frames against VTK's and OSPRay's CPU ray casters: 512x512, trilinear, step 1, equal threads.

python -m benchmarks.render [--side N] [--threads N] [--ospray PREFIX]

PREFIX holds lib/libospray.so, as made by `micromamba create -p PREFIX -c conda-forge ospray`.
In brackets is the PSNR against VTK's rays before it resamples them for its window.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.clock import timed
from benchmarks.render_ospray import OsprayRenderer, load_ospray
from benchmarks.render_vtk import VtkRenderer, psnr
from raycast.grid.render import render
from raycast.grid.scene import Scene
from raycast.phantom import vessel_phantom
from raycast.settings import Sampling, View
from raycast.transfer import TransferFunction
from raycast.volume import Volume

VIEWS = [View(512, 30, 20), View(512, 200, -35), View(512, 90, 0)]


def frame_seconds(draw: Callable[[View], object], views: list[View] = VIEWS) -> np.ndarray:
    """Mean CPU and wall seconds a frame, after one frame that pays for preparation."""
    draw(views[0])
    return np.mean([timed(draw, view)[1:] for view in views], axis=0)


def transfer_functions(volume: Volume) -> dict[str, TransferFunction]:
    ends = np.array([volume.voxels.min(), volume.voxels.max()]) * volume.scale + volume.offset
    ramp = np.interp([0.3, 0.35], [0, 1], ends)
    return {
        "surface": TransferFunction(ramp, np.array([[0.9, 0.3, 0.2, 0], [1, 0.9, 0.8, 0.9]])),
        "fog": TransferFunction(ends, np.array([[0.3, 0.4, 0.9, 0.003], [1, 0.9, 0.6, 0.02]])),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--side", type=int, default=256)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--ospray", type=Path, metavar="PREFIX")
    options = parser.parse_args()
    volume = vessel_phantom(options.side)
    peers = [("VTK", shade, partial(VtkRenderer, threads=options.threads)) for shade in (True, False)]
    if options.ospray:
        peers.append(("OSPRay", False, partial(OsprayRenderer, load_ospray(options.ospray, options.threads))))

    print("| Volume | Scene | Peer | Peer, CPU s | Ours, CPU s | Ratio, CPU | Ratio, wall | PSNR, dB |")
    print("|---" * 8 + "|")
    for peer_name, shade, make_peer in peers:
        for name, transfer in transfer_functions(volume).items():
            scene = Scene(volume, transfer, Sampling(shade=shade))
            peer, ours = make_peer(scene), partial(render, scene, threads=options.threads)
            theirs_took, ours_took = frame_seconds(peer.draw), frame_seconds(ours)
            peer.draw(VIEWS[0])
            # VTK lights a scene in its own way, so only unshaded pictures are compared.
            likeness = "" if shade else f"{psnr(peer.picture(), ours(VIEWS[0])):.1f}"
            if likeness and isinstance(peer, VtkRenderer):
                likeness += f" ({psnr(peer.cast_picture(), ours(VIEWS[0])):.1f})"
            cpu_ratio, wall_ratio = theirs_took / ours_took
            print(
                f"| {options.side}^3 | {name}, {'shaded' if shade else 'unshaded'} | {peer_name}"
                f" | {theirs_took[0]:.3f} | {ours_took[0]:.3f} | {cpu_ratio:.1f}x | {wall_ratio:.1f}x"
                f" | {likeness} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
