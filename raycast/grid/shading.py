"""The one kernel that turns voxels into colour: interpolate, classify, shade and composite."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from raycast.grid.lanes import Lanes, bits, floats, fma, gather, inlined, ints, maximum, minimum, sqrt, where
from raycast.grid.packets import Triple

AMBIENT, DIFFUSE, SPECULAR = 0.25, 0.75, 0.2
# Ten bits a channel, on a scale that holds 8-bit colours and multiples of 0.05 exactly.
FULL_COLOUR = 1020

# The kernel reads voxels in pairs along x. A source gives four offsets, for (dy, dz) = 00, 10, 01, 11, for
# each of: the S voxels; pairs that start with U-1; pairs that end with U+2; the VY voxels; the VZ voxels.
S, VX_LOW, VX_HIGH, VY, VZ = range(0, 20, 4)


class Source(NamedTuple):
    """Where voxels come from: the volume itself, or a memory's answers."""

    voxels: NDArray[np.uint16]
    offsets: NDArray[np.int64]


class Look(NamedTuple):
    """How samples become colour. Voxel value v has entry round((v - first_value) * entries_per_value).

    opacity: of one step. colour: red, green and blue from the low bits up.
    normal: the rows of the matrix that takes a gradient from voxel space to world space, times the step.
    """

    opacity: NDArray[np.float32]
    colour: NDArray[np.int32]
    first_value: np.float32
    entries_per_value: np.float32
    normal: tuple[Triple, Triple, Triple]
    has_blanks: bool
    shade: bool
    quality: bool


@inlined
def composite(
    look: Look, source: Source, base: Lanes, point: Lanes, stride: Lanes, active: Lanes, colour: Lanes
) -> Lanes:
    """`colour` with one more sample behind it on each active lane; other lanes keep their bits.

    The sample lies at `point`, on a ray along `stride`, and its voxels at `base` plus the source's offsets.
    """
    fx, fy, fz = _fraction(point[0]), _fraction(point[1]), _fraction(point[2])
    left, right = _pairs(source, S, base)
    if look.has_blanks:
        active = active & (minimum(_lowest(left), _lowest(right)) > 0)
    edges = _across(left, right, fx)
    near, far = _lerp(edges[0], edges[1], fy), _lerp(edges[2], edges[3], fy)
    value = _lerp(near, far, fz)

    place = fma(value - look.first_value, look.entries_per_value, 0.5)
    entry = ints(minimum(maximum(place, 0), look.opacity.size - 1))
    opacity = where(active, gather(look.opacity, 0, entry), 0)
    if bits(opacity > 0) == 0:
        return colour

    packed = gather(look.colour, 0, entry)
    light, gloss = floats(1 / FULL_COLOUR), floats(0)
    if look.shade:
        if look.quality:
            gradient = _central_gradient(source, base, left, right, edges, fx, fy, fz)
        else:
            along_x = _bilinear(right, fy, fz) - _bilinear(left, fy, fz)
            gradient = along_x, _lerp(edges[1] - edges[0], edges[3] - edges[2], fz), far - near
        light, gloss = _phong(look, gradient, stride)
    weight = (1 - colour[3]) * opacity
    return (
        fma(weight, minimum(fma(floats(packed & 1023), light, gloss), 1), colour[0]),
        fma(weight, minimum(fma(floats(packed >> 10 & 1023), light, gloss), 1), colour[1]),
        fma(weight, minimum(fma(floats(packed >> 20), light, gloss), 1), colour[2]),
        weight + colour[3],
    )


@inlined
def _central_gradient(
    source: Source, base: Lanes, left: Lanes, right: Lanes, edges: Lanes, fx: Lanes, fy: Lanes, fz: Lanes
) -> Lanes:
    """Twice the interpolated central differences. Both steps are linear, so interpolation goes first."""
    before_x, after_x = _pairs(source, VX_LOW, base)[0], _pairs(source, VX_HIGH, base)[1]
    outer_left, outer_right = _pairs(source, VY, base)
    y = _across(outer_left, outer_right, fx)
    outer_left, outer_right = _pairs(source, VZ, base)
    z = _across(outer_left, outer_right, fx)
    at_left = _bilinear(right, fy, fz) - _bilinear(before_x, fy, fz)
    at_right = _bilinear(after_x, fy, fz) - _bilinear(left, fy, fz)
    return (
        _lerp(at_left, at_right, fx),
        _bilinear((edges[1] - y[0], y[1] - edges[0], edges[3] - y[2], y[3] - edges[2]), fy, fz),
        _bilinear((edges[2] - z[0], edges[3] - z[1], z[2] - edges[0], z[3] - edges[1]), fy, fz),
    )


@inlined
def _phong(look: Look, gradient: Lanes, stride: Lanes) -> tuple[Lanes, Lanes]:
    """The colour's factor and the highlight under a two-sided headlight. Flat regions keep their colour."""
    x, y, z = _dot(gradient, look.normal[0]), _dot(gradient, look.normal[1]), _dot(gradient, look.normal[2])
    length_squared = fma(x, x, fma(y, y, z * z))
    along = fma(gradient[0], stride[0], fma(gradient[1], stride[1], gradient[2] * stride[2]))
    sloped = length_squared > 1e-20
    cosine_squared = where(sloped, minimum(along * along / length_squared, 1), 1)
    light = fma(sqrt(cosine_squared), DIFFUSE / FULL_COLOUR, AMBIENT / FULL_COLOUR)
    # The reflected ray makes twice the angle. The floor keeps its sixteenth power clear of slow denormals.
    gloss = maximum(fma(cosine_squared, 2, -1), 0.1)
    for _ in range(4):
        gloss = gloss * gloss
    return light, where(sloped, gloss * SPECULAR, 0)


@inlined
def _pairs(source: Source, block: int, base: Lanes) -> tuple[Lanes, Lanes]:
    """The first voxels of a block's four pairs, and the second."""
    voxels, offsets = source
    a, b = gather(voxels, offsets[block], base), gather(voxels, offsets[block + 1], base)
    c, d = gather(voxels, offsets[block + 2], base), gather(voxels, offsets[block + 3], base)
    first = floats(a & 0xFFFF), floats(b & 0xFFFF), floats(c & 0xFFFF), floats(d & 0xFFFF)
    return first, (floats(a >> 16), floats(b >> 16), floats(c >> 16), floats(d >> 16))


@inlined
def _lerp(low: Lanes, high: Lanes, share: Lanes) -> Lanes:
    return fma(share, high - low, low)


@inlined
def _across(left: Lanes, right: Lanes, fx: Lanes) -> Lanes:
    near = _lerp(left[0], right[0], fx), _lerp(left[1], right[1], fx)
    return near[0], near[1], _lerp(left[2], right[2], fx), _lerp(left[3], right[3], fx)


@inlined
def _bilinear(face: Lanes, fy: Lanes, fz: Lanes) -> Lanes:
    return _lerp(_lerp(face[0], face[1], fy), _lerp(face[2], face[3], fy), fz)


@inlined
def _lowest(face: Lanes) -> Lanes:
    return minimum(minimum(face[0], face[1]), minimum(face[2], face[3]))


@inlined
def _fraction(coordinate: Lanes) -> Lanes:
    return coordinate - floats(ints(coordinate))


@inlined
def _dot(vector: Lanes, row: Triple) -> Lanes:
    return fma(vector[0], row[0], fma(vector[1], row[1], vector[2] * row[2]))
