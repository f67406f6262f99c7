"""Random numbers for compiled loops that keep their generator's state in a register."""

import numpy as np

from raycast.jit import compiled


@compiled(inline="always")
def next_chance(state: np.uint64) -> tuple[np.uint64, float]:
    """The next state and a number from 0 up to 1, by Steele, Lea and Flood's SplitMix64."""
    state = state + np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53
