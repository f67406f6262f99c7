"""Mixed reads, writes and stalls, checked against a plain array."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from raycast.settings import Mode
from sim.requests import one_each
from sim.rtl.batches import QUALITY_FLAG, WRITE_FLAG, Batch, request_records, write_records
from sim.rtl.board import open_board
from tests.memory_oracles import noise_volume, random_walk, sample_voxels, scattered

OFFSETS = np.array(sample_voxels((0, 0, 0), quality=True))
NOTHING = write_records(np.empty((0, 3), np.uint16), 0)


def reads(points, mode=Mode.FAST):
    return request_records(one_each(np.asarray(points, np.uint16)), mode)


def mixed_records(rng, count, extent, jumps):
    points = random_walk(rng, count, extent)
    jumping = rng.random(count) < jumps
    points[jumping] = scattered(rng, jumping.sum(), extent)
    records = write_records(points, rng.integers(0, 1 << 16, count))
    records["flags"] = rng.choice([0, QUALITY_FLAG, WRITE_FLAG], count)
    records["idle"] = rng.integers(0, 12, count) * (rng.random(count) < 0.05)
    return records


@njit(cache=True)
def apply(shadow, points, flags, values):
    """Each request's 32 voxels, with -1 for those that it did not ask for."""
    answers, done = np.full((len(points), 32), -1), 0
    for index in range(len(points)):
        x, y, z = points[index]
        if flags[index] == WRITE_FLAG:
            shadow[z, y, x] = values[index]
            continue
        for voxel in range(32 if flags[index] == QUALITY_FLAG else 8):
            answers[done, voxel] = shadow[
                min(max(z + OFFSETS[voxel, 2], 0), shadow.shape[0] - 1),
                min(max(y + OFFSETS[voxel, 1], 0), shadow.shape[1] - 1),
                min(max(x + OFFSETS[voxel, 0], 0), shadow.shape[2] - 1),
            ]
        done += 1
    return answers[:done]


@dataclass
class Soak:
    clocks: int
    wrong_voxels: int
    broken_rules: set[str]
    conflicts: int
    unknowns: int

    @property
    def faults(self):
        return self.wrong_voxels, self.broken_rules, self.conflicts, self.unknowns


CLEAN = (0, set(), 0, 0)


def soak(config, engine, clocks, *, design=None, batch=200, jumps=0.3, extent=(75, 70, 37)):
    rng, shadow = np.random.default_rng(7), noise_volume(extent)
    expected, wrong, rounds = np.empty((0, 32), int), 0, 0
    with open_board(config, engine, extent, shadow.copy(), design=design) as board:
        board.image.cover(np.argwhere(np.ones(extent, bool)[::4, ::4, ::4]).astype(np.uint16, order="C") * 4)
        last = False
        while not last:
            last = board.checker.clocks >= clocks
            records = mixed_records(rng, batch, extent, jumps)
            expected = np.vstack(
                [expected, apply(shadow, records["point"], records["flags"], records["operand"])]
            )
            responses = board.run(
                Batch(records, drain=last, back_pressure=(0, 60, 200)[rounds % 3])
            ).responses
            answered, expected = expected[: len(responses)], expected[len(responses) :]
            wrong += np.count_nonzero((answered != responses) & (answered >= 0))
            rounds += 1
    rules = {violation.rule for violation in board.checker.violations()}
    status = board.status
    return Soak(board.checker.clocks, wrong + len(expected), rules, status["conflicts"], status["unknowns"])
