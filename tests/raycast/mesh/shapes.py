"""Small meshes, and a renderer that knows nothing of neighbours."""

import numpy as np

from raycast.camera import Camera
from raycast.mesh.cells import prepare
from raycast.mesh.mesh import Mesh
from raycast.mesh.render import MeshRenderer
from raycast.mesh.split import split_grid
from raycast.settings import Sampling
from raycast.transfer import TransferFunction


def lattice(side):
    """Points at whole coordinates from 0 to `side`, x fastest."""
    return np.indices((side + 1,) * 3, float).reshape(3, -1).T[:, ::-1].copy()


def cube(side, keep=lambda centres: slice(None)):
    points, cells = lattice(side), split_grid(*(side + 1,) * 3)
    return points, cells[keep(points[cells].mean(axis=1))]


def fog(opacity):
    return TransferFunction(np.array([0.0]), np.array([[1, 0.5, 0.25, opacity]]))


def picture(mesh, view, transfer, field=None, skip=False):
    return MeshRenderer(prepare(mesh, field), transfer, Sampling(skip=skip, opacity_unit=1)).render(view)


def rays(view, low, high):
    rows, columns = np.indices((view.size, view.size))
    return Camera.facing(view, low, high).rays(rows, columns)


def length_in_box(origins, directions, low, high):
    with np.errstate(divide="ignore"):
        ends = np.stack([(np.asarray(corner) - origins) / directions for corner in (low, high)])
    return np.maximum(ends.max(axis=0).min(axis=-1) - np.maximum(ends.min(axis=0).max(axis=-1), 0), 0)


def brute_force(mesh: Mesh, values, view, transfer, steps=40):
    """Clip each ray to every cell, sort the pieces, and sample each finely. The opacity unit is 1."""
    corners = mesh.points[mesh.tetrahedra]
    to_weights = np.linalg.inv(np.concatenate([corners, np.ones((len(corners), 4, 1))], axis=2))
    origins, directions = rays(view, corners.min(axis=(0, 1)), corners.max(axis=(0, 1)))
    image = np.zeros((view.size, view.size, 4))
    for pixel in np.ndindex(image.shape[:2]):
        start, rate = np.append(origins[pixel], 1) @ to_weights, np.append(directions[pixel], 0) @ to_weights
        near = np.where(rate > 0, -start / rate, 0).max(axis=1).clip(0)
        far = np.where(rate < 0, -start / rate, np.inf).min(axis=1)
        cells = sorted(np.flatnonzero(near < far), key=near.__getitem__)
        length = (far - near)[cells, None]
        along = near[cells, None] + length * (np.arange(steps) + 0.5) / steps
        weights = start[cells, None] + along[..., None] * rate[cells, None]
        rgba = transfer((weights * values[cells, None]).sum(axis=-1))
        clear = ((1 - rgba[..., 3]) ** (length / steps)).ravel()
        through = np.cumprod(np.append(1, clear))
        image[pixel] = [*(through[:-1] * (1 - clear)) @ rgba[..., :3].reshape(-1, 3), 1 - through[-1]]
    return image
