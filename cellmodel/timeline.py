"""A run's schedule in the Trace Event format, which Perfetto opens."""

import json
from pathlib import Path

import numpy as np

from cellmodel.scheduler import PPE
from cellmodel.timing import Timing
from raycast.files import write_text

STAGES = ("run", "DMA read", "DMA write")


def trace_events(timing: Timing) -> list[dict[str, object]]:
    """A track for the PPE's own tasks and three for each SPE. Times are in microseconds."""
    tracks = {(PPE, 0): "PPE"} | {
        (spe, stage): f"SPE {spe} {name}" for spe in range(timing.spes) for stage, name in enumerate(STAGES)
    }
    ids = {track: number + 1 for number, track in enumerate(tracks)}
    events: list[dict[str, object]] = [
        {"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "Cell"}}
    ]
    events += [
        {"ph": "M", "pid": 1, "tid": ids[track], "name": "thread_name", "args": {"name": name}}
        for track, name in tracks.items()
    ]
    free = dict.fromkeys(tracks, 0)
    first = 0
    for batch in timing.timeline:
        stages = [(batch.started, batch.ended), (batch.issued, batch.loaded), (batch.ended, batch.written)]
        nanoseconds = np.rint(np.array(stages) * 1e9).astype(np.int64).transpose(2, 0, 1).tolist()
        for task in batch.order.tolist():
            name = batch.name if isinstance(batch.name, str) else batch.name[task]
            for stage, (start, end) in enumerate(nanoseconds[task]):
                track = int(batch.place[task]), stage
                if track not in tracks or (stage and end == start):
                    continue
                # Slices of one track may not overlap, so a transfer is drawn from when the one before ends.
                start = max(start, free[track])
                free[track] = end = max(start, end)
                where = {"ph": "X", "pid": 1, "tid": ids[track], "name": name, "args": {"task": first + task}}
                events.append(where | {"ts": start / 1000, "dur": (end - start) / 1000})
        first += len(batch.order)
    return events


def write_timeline(path: Path, timing: Timing) -> None:
    write_text(path, json.dumps({"traceEvents": trace_events(timing), "displayTimeUnit": "ns"}))
