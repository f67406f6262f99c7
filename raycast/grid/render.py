"""The plain renderer: only the picture."""

import numpy as np
from numpy.typing import NDArray

from raycast.grid.march import march
from raycast.grid.packets import Canvas, Fan, Tile, blank_canvas, picture_of
from raycast.grid.scene import Scene
from raycast.settings import View
from raycast.threads import in_order

TILE_SIDE = 64


def render(scene: Scene, view: View, threads: int | None = None) -> NDArray[np.float32]:
    """Rows x columns x premultiplied RGBA. Without `threads`, all cores are used."""
    fan, canvas = scene.fan(view), blank_canvas(view.size)
    tiles = scene.outline(view).cut(TILE_SIDE)
    for _ in in_order(lambda tile: draw(scene, fan, tile, canvas), tiles, threads, spare=len(tiles)):
        pass
    return picture_of(canvas, view.size)


def draw(
    scene: Scene, fan: Fan, tile: Tile, canvas: Canvas, note: bool = False
) -> tuple[NDArray[np.uint32], int]:
    """Draw one tile. Returns its strips if asked to note them, and the steps that its packets took."""
    packets = tile.packets()
    # Rays of one packet may enter at different steps, but all samples lie within the volume's depth.
    strips = np.empty((len(packets) * (scene.samples_a_ray // 2 + 4) * note, 3), np.uint32)
    noted, steps = march(
        scene.field, scene.look, fan, packets, np.empty((len(packets), 2), np.int64), canvas, strips
    )
    return strips[:noted], steps
