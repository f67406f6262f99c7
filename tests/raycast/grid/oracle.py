"""Small scenes, and a brute-force renderer in float64 that shares no code with the product."""

import itertools

import numpy as np

from raycast.transfer import TransferFunction
from raycast.volume import Volume

SHEARED = np.array([[0.0, -1.2, 0.1], [0.9, 0.0, 0.4], [0.0, 0.1, -1.7]])


def ramp(*rows):
    """A transfer function from rows of value, r, g, b, opacity."""
    table = np.array(rows, np.float64)
    return TransferFunction(table[:, 0], table[:, 1:])


BLOBS_RAMP = ramp((1200, 1, 0.2, 0, 0), (1500, 0.2, 1, 0.3, 0.02), (2000, 0.4, 0.6, 1, 0.3))


def blobs(extent=(21, 17, 13), seed=0, **details):
    """Smooth values from about 0 to 2000, with no symmetry."""
    z, y, x = np.indices(extent[::-1])
    a, b, c = np.random.default_rng(seed).uniform(0, 6, 3)
    values = 1001 + 1000 * np.sin(x / 3.1 + a) * np.sin(y / 2.3 + b + x / 9) * np.cos(z / 2.7 + c)
    return Volume(values.astype(np.uint16), **details)


def at(volume, x, y, z):
    width, height, depth = volume.extent
    return volume.voxels[np.clip(z, 0, depth - 1), np.clip(y, 0, height - 1), np.clip(x, 0, width - 1)]


def answers(volume, points, count):
    """What a memory returns for these points: S, then VX, VY and VZ."""
    columns = []
    for block, corner in itertools.product(range(count // 8), range(8)):
        offset = [corner & 1, corner >> 1 & 1, corner >> 2]
        if block:
            offset[block - 1] = (-1, 2)[offset[block - 1]]
        columns.append(at(volume, *(points.astype(int) + offset).T))
    return np.stack(columns, axis=1)


def walk(volume, view, sampling):
    """Yield, front to back, each ray's position in voxels, whether that is inside, and its direction."""
    last = np.subtract(volume.extent, 1)
    corners = np.array(list(itertools.product((0, 1), repeat=3))) * last @ volume.axes.T
    centre, radius = corners.mean(axis=0), np.linalg.norm(np.ptp(corners, axis=0)) / 2
    spacing = min(np.linalg.norm(axis) for axis in volume.axes.T)
    az, el, half = np.radians([view.azimuth, view.elevation, (view.perspective or 0) / 2])
    back = np.array([np.cos(az) * np.cos(el), np.sin(az) * np.cos(el), np.sin(el)])
    right = np.cross([0, 0, 1], back) / np.cos(el)
    width = view.size * view.pitch * spacing if view.pitch else 2 * radius / np.cos(half)
    rows, columns = ((np.indices((view.size, view.size)) + 0.5) / view.size - 0.5).reshape(2, -1, 1) * width
    through = centre + columns * right - rows * np.cross(back, right)
    if view.perspective:
        start = centre + back * width / 2 / np.tan(half)
        direction = (through - start) / np.linalg.norm(through - start, axis=1, keepdims=True)
    else:
        start, direction = through + back * ((corners - centre) @ back).max(), -back + 0 * through
    step = sampling.step * spacing
    for distance in np.arange(step / 2, np.linalg.norm(start - centre, axis=-1).max() + radius, step):
        position = np.linalg.solve(volume.axes, (start + distance * direction).T).T
        yield position, ((position >= 0) & (position <= last)).all(axis=1), direction


def draw(volume, transfer, view, sampling):
    spacing = min(np.linalg.norm(axis) for axis in volume.axes.T)
    diagonal = np.linalg.norm(np.abs(volume.axes) @ np.subtract(volume.extent, 1))
    units = sampling.step * spacing / (sampling.opacity_unit or diagonal / 400)
    image = np.zeros((view.size**2, 4))
    for position, inside, direction in walk(volume, view, sampling):
        if not inside.any():
            continue
        cell = np.floor(position).astype(int)
        value, gradient = 0, np.zeros_like(position)
        for corner in itertools.product((0, 1), repeat=3):
            shares = np.where(corner, position - cell, 1 - position + cell)
            voxel = at(volume, *(cell + corner).T).astype(float)
            value = value + shares.prod(axis=1) * voxel
            inside = inside & ~(volume.has_blanks & (voxel == 0))
            for axis, unit in enumerate(np.eye(3, dtype=int)):
                if sampling.mode == "fast":
                    gradient[:, axis] += (2 * corner[axis] - 1) * np.delete(shares, axis, 1).prod(1) * voxel
                else:
                    ahead, behind = (at(volume, *(cell + corner + way * unit).T) for way in (1, -1))
                    gradient[:, axis] += shares.prod(axis=1) * (ahead.astype(float) - behind)
        data = value * volume.scale + volume.offset
        *colour, opacity = (np.interp(data, transfer.values, channel) for channel in transfer.rgba.T)
        colour = np.stack(colour, axis=1)
        if sampling.shade:
            normal = np.linalg.solve(volume.axes.T, gradient.T).T
            length = np.linalg.norm(normal, axis=1, keepdims=True)
            normal /= np.maximum(length, 1e-9)
            facing = (normal * direction).sum(axis=1, keepdims=True)
            reflected = direction - 2 * facing * normal
            highlight = np.maximum(-(reflected * direction).sum(axis=1, keepdims=True), 0) ** 16
            lit = np.minimum(colour * (0.25 + 0.75 * abs(facing)) + 0.2 * highlight, 1)
            colour = np.where(length > 1e-9, lit, colour)
        weight = (1 - image[:, 3]) * (1 - (1 - opacity) ** units) * inside
        image += weight[:, None] * np.column_stack([colour, np.ones(len(colour))])
    return image.reshape(view.size, view.size, 4)
