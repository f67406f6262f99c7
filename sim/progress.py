"""How long jobs tell their caller where they are."""

from collections.abc import Callable

Progress = Callable[[str, float | None], None]
"""Called with the stage's name and the fraction done, or None where that is unknown."""


def silent(stage: str, fraction: float | None) -> None:
    """Show no progress."""
