"""The fit of Cell-VF-Ray's three free costs to one published row."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cellmodel.machine import Machine
from cellmodel.vfray import VfRayCosts, time_mesh
from raycast.mesh.render import MeshPicture

ROUNDS = 5


def fit_costs(picture: MeshPicture, seconds: Sequence[float]) -> VfRayCosts:
    """Costs under which `picture` takes `seconds[n]` on n SPEs, by least squares on the times' logarithms."""
    machines = [Machine(spes) for spes in range(len(seconds))]

    def costs_of(logarithms: np.ndarray) -> VfRayCosts:
        known = VfRayCosts()
        cell, ray, slowdown = np.exp(logarithms).tolist()
        return replace(
            known,
            cell=replace(known.cell, value=cell),
            ray=replace(known.ray, value=ray),
            ppe_slowdown=replace(known.ppe_slowdown, value=slowdown),
        )

    def errors(logarithms: np.ndarray) -> np.ndarray:
        timings = time_mesh(picture, machines, costs=costs_of(logarithms))
        return np.log([timing.seconds for timing in timings]) - np.log(seconds)

    # Start with the PPE just able to feed all the SPEs, and take Gauss-Newton steps.
    cycles = seconds[1] * machines[0].costs.clock.value
    share = 1 / len(seconds)
    guess = np.log(
        [(1 - share) * cycles / picture.cells_crossed, share * cycles / len(picture.segments), 2.0]
    )
    for _ in range(ROUNDS):
        here = errors(guess)
        slopes = np.column_stack([(errors(guess + step) - here) / 0.02 for step in 0.02 * np.eye(3)])
        guess -= np.linalg.lstsq(slopes, here)[0].clip(-0.5, 0.5)
    return costs_of(guess)
