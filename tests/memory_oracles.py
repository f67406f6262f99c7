"""Brute-force answers about the memory, and traces to ask them of. Nothing here uses the product's layout."""

from dataclasses import replace
from itertools import product

import numpy as np

from hdl.config import Config


def sample_voxels(point, quality):
    """A sample's 8 or 32 coordinates in response order, before clamping."""
    inner = [(at, at + 1) for at in point]
    classes = [inner]
    if quality:
        classes += [
            [(at - 1, at + 2) if a == axis else inner[a] for a, at in enumerate(point)] for axis in range(3)
        ]
    return [(x, y, z) for xs, ys, zs in classes for z in zs for y in ys for x in xs]


def clamp(voxel, extent):
    return tuple(min(max(at, 0), side - 1) for at, side in zip(voxel, extent, strict=True))


def fetch(volume, points, quality):
    extent = volume.shape[::-1]
    return np.array(
        [
            [volume[clamp(voxel, extent)[::-1]] for voxel in sample_voxels(point, quality)]
            for point in points.tolist()
        ]
    )


def hits_and_misses(groups, extent, quality, config):
    """By the definition: a read hits when the previous read of its unit and bank was in the same row.

    Each group is the samples of one request. Covers the default block layout on one or four banks.
    """
    period = 4 if config.chips == 64 else 2
    block = {512: (8, 8, 8), 1024: (8, 16, 8)}[config.part.columns]
    last, hits, misses = {}, 0, 0
    for group in groups:
        wanted = [clamp(voxel, extent) for point in group for voxel in sample_voxels(point, quality)]
        for voxel in dict.fromkeys(wanted):
            unit = tuple(at % period for at in voxel)
            x, y, z = brick = tuple(at // period // side for at, side in zip(voxel, block, strict=True))
            bank = ((x + z) % 2, (y + z) % 2) if config.part.banks == 4 else 0
            hit = last.get((unit, bank)) == brick
            hits, misses = hits + hit, misses + (not hit)
            last[unit, bank] = brick
    return hits, misses


def random_walk(rng, count, extent):
    """Steps of at most one voxel that bounce off the faces."""
    span = np.maximum(np.array(extent) - 1, 1)
    free = rng.integers(0, extent) + np.cumsum(rng.integers(-1, 2, (count, 3)), axis=0)
    return np.minimum(abs((free + span) % (2 * span) - span), np.array(extent) - 1).astype(np.uint16)


def scattered(rng, count, extent):
    return rng.integers(0, extent, (count, 3)).astype(np.uint16)


def thrashing(count):
    """Two places that share their units and bank but not their row, so every read misses."""
    return np.resize(np.array([[5, 5, 5], [69, 5, 5]], np.uint16), (count, 3))


def faces_and_corners(extent):
    along = [sorted({0, 1, side // 2, side - 3, side - 2, side - 1} & set(range(side))) for side in extent]
    return np.array(list(product(*along)), np.uint16)


def noise_volume(extent, seed=0):
    return np.random.default_rng(seed).integers(0, 1 << 16, extent[::-1], np.uint16)


def quick(**settings):
    """A configuration with a short power-up, which would otherwise be most of a test's clocks."""
    config = Config(**settings)
    return replace(config, part=replace(config.part, power_up_us=1))
