"""Options that say who casts the rays, and in what order."""

from dataclasses import dataclass
from typing import Annotated

import typer

from raycast.settings import Order
from sim.cli.view_options import SamplingOptions, ViewOptions
from sim.shots import Shot


@dataclass(frozen=True)
class ShotOptions(SamplingOptions, ViewOptions):
    spes: Annotated[
        int, typer.Option(help="SPEs, 1 to 8; 0 runs on the PPE alone.", rich_help_panel="Cell")
    ] = Shot.spes
    order: Annotated[
        Order,
        typer.Option(help="Visit bricks in turn, or follow each ray to its end.", rich_help_panel="Cell"),
    ] = Shot.order

    def shot(self) -> Shot:
        return Shot(self.view(), self.sampling(), self.frames, self.spes, self.order)
