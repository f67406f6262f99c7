"""The 4x4x4 window around a sample. Position 1 along each axis is the reference point."""

INNER = (1, 2)
OUTER = (0, 3)

CLASSES = (
    (INNER, INNER, INNER),  # S
    (OUTER, INNER, INNER),  # VX
    (INNER, OUTER, INNER),  # VY
    (INNER, INNER, OUTER),  # VZ
)
"""The positions along x, y and z of each class of eight voxels."""

SAMPLE_POSITIONS = tuple((x, y, z) for xs, ys, zs in CLASSES for z in zs for y in ys for x in xs)
"""A sample's 32 voxels in the order of a response: class by class, x fastest."""

WINDOW_POSITIONS = tuple((x, y, z) for z in range(4) for y in range(4) for x in range(4))
