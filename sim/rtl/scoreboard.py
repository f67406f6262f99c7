"""Checks every returned voxel."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from hdl.window import SAMPLE_POSITIONS
from raycast.settings import Mode
from sim.contents import Voxels, expected_voxels
from sim.requests import Requests

WINDOW_INDEX = np.array([x + 4 * y + 16 * z for x, y, z in SAMPLE_POSITIONS])
WINDOW_WORDS = 64


def returned_voxels(responses: NDArray[np.uint16], requests: Requests, mode: Mode) -> Voxels:
    """Each sample's voxels, out of the responses to `requests`."""
    if responses.shape[1] < WINDOW_WORDS:
        return np.ascontiguousarray(responses[:, : mode.voxels])
    if not len(requests.lanes):
        return responses.take(WINDOW_INDEX[: mode.voxels], axis=1)
    packet, lane = np.nonzero(requests.lanes)
    # A lane's three offsets, read as one number, are the index of its first corner.
    first = packet * responses.shape[1] + (requests.lanes[packet, lane] & 63)
    return responses.take(first[:, None] + WINDOW_INDEX[:8] - WINDOW_INDEX[0])


def wrong_echoes(responses: NDArray[np.uint16], requests: Requests) -> int:
    if responses.shape[1] < WINDOW_WORDS:
        return 0
    sent = (
        np.hstack([requests.points, requests.lanes.view(np.uint16)])
        if len(requests.lanes)
        else requests.points
    )
    return int((responses[:, WINDOW_WORDS : WINDOW_WORDS + sent.shape[1]] != sent).any(axis=1).sum())


class Scoreboard:
    """Pairs responses with requests in order. A response that nothing asked for is a mismatch too."""

    def __init__(self, voxels: Voxels, extent: tuple[int, int, int], mode: Mode) -> None:
        self._voxels, self._extent, self._mode = voxels, extent, mode
        self._waiting: deque[Requests] = deque()
        self.mismatches = 0

    def expect(self, requests: Requests) -> None:
        self._waiting.append(requests)

    def check(self, responses: NDArray[np.uint16]) -> list[Voxels]:
        """Return the voxels that `responses` hold, right or wrong."""
        returned = []
        while len(responses) and self._waiting:
            answered, rest = self._waiting.popleft().split(len(responses))
            if len(rest):
                self._waiting.appendleft(rest)
            answers, responses = responses[: len(answered)], responses[len(answered) :]
            returned.append(returned_voxels(answers, answered, self._mode))
            expected = expected_voxels(self._voxels, self._extent, answered.samples, self._mode)
            self.mismatches += int(np.count_nonzero(returned[-1] != expected)) + wrong_echoes(
                answers, answered
            )
        self.mismatches += len(responses)
        return returned
