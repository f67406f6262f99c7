"""Means with their confidence intervals."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MIN_RUNS = 32


@dataclass(frozen=True)
class Estimate:
    """A mean over independent runs, and the half-width of its 95% interval."""

    mean: float
    margin: float

    @classmethod
    def of(cls, runs: NDArray[np.float64]) -> "Estimate":
        # Student's quantile, to three digits from MIN_RUNS on.
        quantile = 1.96 + 2.45 / (len(runs) - 1)
        return cls(float(runs.mean()), float(quantile * runs.std(ddof=1) / len(runs) ** 0.5))

    @classmethod
    def of_ratio(
        cls, parts: NDArray[np.float64], wholes: NDArray[np.float64], least_margin: float = 0
    ) -> "Estimate":
        """The ratio of the totals, which unlike a mean of short runs' ratios has no bias."""
        ratio = float(parts.sum() / wholes.sum())
        return cls(ratio, max(cls.of((parts - ratio * wholes) / wholes.mean()).margin, float(least_margin)))

    @property
    def interval(self) -> tuple[float, float]:
        return max(self.mean - self.margin, 0.0), self.mean + self.margin

    def __format__(self, spec: str) -> str:
        """The margin is left out where it would not show in the mean's last digit."""
        mean = format(self.mean, spec)
        margin = format(self.margin, ".2g" if spec.endswith("g") else spec)
        visible = self.margin > 5e-5 * self.mean and margin.strip("0.%")
        return f"{mean} +- {margin}" if visible else mean
