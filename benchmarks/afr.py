"""The event simulation against a plain Python event loop, and the whole reproduction, in CPU seconds.

python -m benchmarks.afr
"""

import heapq
import random
import tempfile
import time
from pathlib import Path

from sim.afr.reproduce import reproduce
from sim.afr.settings import Farm
from sim.afr.simulation import simulate

Z = 0.75
PLAIN_FRAMES = 500_000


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
    print("nodes   ours, ns a frame   plain, ns a frame   ratio   loss, ours and plain")
    for nodes in (2, 4, 16, 64, 512):
        start = time.process_time()
        outcome = simulate(Farm(nodes, frame_z=Z), frames=20_000_000)
        middle = time.process_time()
        loss, _ = plain_loop(nodes, PLAIN_FRAMES)
        ours, plain = (middle - start) / outcome.frames, (time.process_time() - middle) / PLAIN_FRAMES
        losses = f"{outcome.loss.mean:.3f} {loss:.3f}"
        print(f"{nodes:5} {ours * 1e9:18.1f} {plain * 1e9:19.0f} {plain / ours:6.0f}x   {losses}")
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        reproduce(Path(folder))
        print(f"reproduction: {time.process_time() - start:.1f} s")


if __name__ == "__main__":
    main()
