"""What to cast. Free of heavy imports, because the command line reads it."""

from dataclasses import asdict, dataclass

from hdl.config import Config
from raycast.settings import Casting, Mode, Order, Sampling, View, turn


@dataclass(frozen=True)
class Shot:
    """`frames` make a full turn about z from `view`, cast on `spes` SPEs."""

    view: View = View()
    sampling: Sampling = Sampling()
    frames: int = 1
    spes: int = Casting.spes
    order: Order = Casting.order

    def __post_init__(self) -> None:
        _ = self.views(), Casting(self.spes, self.order)

    def views(self) -> list[View]:
        return turn(self.view, self.frames)

    def casting(self, config: Config) -> Casting:
        """The order of samples is designed together with the memory's bricks and lanes."""
        x, y, z = config.addressing.brick
        return Casting(
            self.spes, self.order, (x, y, z), config.lanes if self.sampling.mode is Mode.FAST else 1
        )

    def describe(self) -> dict[str, object]:
        casting = {"frames": self.frames, "spes": self.spes, "order": self.order}
        return asdict(self.view) | asdict(self.sampling) | casting
