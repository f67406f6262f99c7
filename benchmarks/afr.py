"""The event simulation against a plain Python event loop, and the whole reproduction.

python -m benchmarks.afr
"""

import heapq
import random
import tempfile
from pathlib import Path

from benchmarks.clock import timed
from sim.afr.settings import Farm
from sim.afr.simulation import simulate
from sim.reproduce.afr import reproduce

Z = 0.75
FRAMES, PLAIN_FRAMES = 20_000_000, 1_000_000


def plain_loop(nodes: int, frames: int) -> tuple[float, float]:
    """Loss and latency in the dynamic regime."""
    events = [(random.random(), -random.random()) for _ in range(nodes)]
    heapq.heapify(events)
    newest, shown, latency = -2.0, 0, 0.0
    for _ in range(frames):
        now, started = heapq.heappop(events)
        if started > newest:
            newest, shown, latency = started, shown + 1, latency + now - started
        heapq.heappush(events, (now + random.uniform(Z, 1), now))
    return 1 - shown / frames, latency / shown


def main() -> None:
    simulate(Farm(2, frame_z=Z), frames=1)
    print("nodes | CPU ns a frame: ours, plain, ratio | wall ratio on all cores | loss: ours, plain")
    for nodes in (2, 4, 16, 64, 512):
        farm = Farm(nodes, frame_z=Z)
        outcome, ours, _ = timed(simulate, farm, frames=FRAMES, threads=1)
        wall = timed(simulate, farm, frames=FRAMES).wall
        (loss, _), plain, plain_wall = timed(plain_loop, nodes, PLAIN_FRAMES)
        scale = outcome.frames / PLAIN_FRAMES
        print(
            f"{nodes:5} | {ours / outcome.frames * 1e9:5.1f} {plain / PLAIN_FRAMES * 1e9:4.0f} "
            f"{plain / ours * scale:3.0f}x | {plain_wall / wall * scale:3.0f}x | "
            f"{outcome.loss.mean:.3f} {loss:.3f}"
        )
    with tempfile.TemporaryDirectory() as folder:
        _, cpu, wall = timed(reproduce, Path(folder))
    print(f"reproduction: {cpu:.1f} CPU s, {wall:.1f} s")


if __name__ == "__main__":
    main()
