"""Finished points, kept so that a sweep can resume."""

import functools
import hashlib
import json
from collections.abc import Container, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from raycast.transfer import TransferFunction
from raycast.volume import Volume
from sim.engines import Drive
from sim.sweep.plan import Setup
from sim.sweep.results import VERSION, Point

STORE = "points.jsonl"
# The code that a point's figures come from, under the folder that holds the packages.
SOURCES = (
    "hdl/**/*.py",
    "raycast/**/*.py",
    "cellmodel/**/*.py",
    "sim/*.py",
    "sim/model/*.py",
    "sim/rtl/**/*.py",
    "sim/rtl/**/*.v",
    "sim/sweep/*.py",
)


@functools.cache
def code_digest() -> str:
    """Changes with any edit to the design or the models, whether or not the version number does."""
    root, digest = Path(__file__).parents[2], hashlib.sha256()
    for pattern in SOURCES:
        for path in sorted(root.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def work_digest(volume: Volume, transfer: TransferFunction, drive: Drive) -> str:
    """Everything that all points of a sweep depend on."""
    digest = hashlib.sha256(repr((code_digest(), drive)).encode())
    for name, value in (vars(volume) | vars(transfer)).items():
        if isinstance(value, np.ndarray):
            digest.update(f"{name} {value.dtype} {value.shape}".encode())
            digest.update(np.ascontiguousarray(value).data)
        else:
            digest.update(f"{name} {value!r}".encode())
    return digest.hexdigest()


def point_key(work: str, setup: Setup) -> str:
    # A dataclass's repr has every field, down to the part's timings.
    return hashlib.sha256(f"{work} {setup!r}".encode()).hexdigest()[:32]


def load_points(path: Path, wanted: Container[str]) -> dict[str, Point]:
    """A line that was cut off, or is of another version, is passed over and its point measured again."""
    points = {}
    with suppress(FileNotFoundError), path.open("rb") as lines:
        for line in lines:
            with suppress(ValueError, KeyError, TypeError):
                record = json.loads(line)
                if record["version"] == VERSION and record["key"] in wanted:
                    points[record["key"]] = Point.from_record(record)
    return points


def keep_points(path: Path, points: Iterable[tuple[str, Point]]) -> None:
    lines = "".join(
        json.dumps({"version": VERSION, "key": key} | point.record()) + "\n" for key, point in points
    )
    with path.open("a+b") as store:
        store.seek(max(store.tell() - 1, 0))
        cut_off = store.read(1) not in (b"", b"\n")
        store.write(b"\n" * cut_off + lines.encode())
