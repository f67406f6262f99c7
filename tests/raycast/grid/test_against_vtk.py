import numpy as np
import pytest

from benchmarks.render_vtk import VtkRenderer, psnr
from raycast.grid.render import render
from raycast.grid.scene import Scene
from raycast.settings import Sampling, View
from tests.raycast.grid.oracle import BLOBS_RAMP, blobs


@pytest.fixture(scope="module")
def peer():
    pytest.importorskip("vtk")
    scene = Scene(
        blobs((40, 31, 24), axes=np.diag([1, 1.2, 1.5])), BLOBS_RAMP, Sampling(step=0.5, shade=False)
    )
    return VtkRenderer(scene, threads=1)


@pytest.mark.parametrize("view", [View(128, 30, 20), View(128, 200, -35, perspective=40)])
def test_the_picture_matches_vtk_and_its_mirror_images_do_not(peer, view):
    peer.draw(view)
    theirs, ours = peer.picture(), render(peer.scene, view)
    assert psnr(ours, theirs) > 32
    assert psnr(ours, peer.cast_picture()) > 36
    assert max(psnr(ours[::-1], theirs), psnr(ours[:, ::-1], theirs)) < 25
