"""Everything that is known about one farm: formulas beside simulation."""

from dataclasses import asdict, dataclass

from sim.afr.estimate import Estimate
from sim.afr.formulas import Worst, dynamic_bound, mean_static_loss, static_loss, worst_static_loss
from sim.afr.settings import MAX_NODES, Compensation, Farm, Regime
from sim.afr.simulation import FRAMES, Outcome, TradeOff, nodes_for_rate, simulate, trade_offs

FORMS = {"published": False, "exact": True}


@dataclass(frozen=True)
class Study:
    """`static` and `worst` are keyed by the formula's form, and empty where no formula applies.

    `plain` is without compensation; `outcome` is with it, and the same object if there is none.
    """

    farm: Farm
    compensation: Compensation
    static: dict[str, Estimate]
    worst: dict[str, Worst]
    plain: Outcome
    outcome: Outcome
    target_fps: float | None
    nodes_needed: int | None
    curve: list[TradeOff]

    @property
    def added_latency(self) -> float:
        """In mean frame times."""
        return (self.outcome.latency.mean - self.plain.latency.mean) / self.plain.frame_seconds

    def summary(self) -> dict[str, object]:
        facts: dict[str, object] = {"nodes": self.farm.nodes, "regime": self.farm.regime}
        for form in FORMS:
            facts[f"loss_{form}"] = self.static[form].mean if self.static else None
        for name, estimate in (
            ("loss_simulated", self.outcome.loss),
            ("loss_uncompensated", self.plain.loss),
            ("shown_fps", self.outcome.fps),
            ("speed_up", self.outcome.speed_up),
            ("latency_seconds", self.outcome.latency),
        ):
            facts |= {name: estimate.mean, f"{name}_interval": estimate.interval}
        return facts | {
            "loss_bound": dynamic_bound(self.farm.nodes),
            "worst": {form: asdict(worst) for form, worst in self.worst.items()},
            "frame_seconds": self.plain.frame_seconds,
            "added_latency_frames": self.added_latency,
            "target_fps": self.target_fps,
            "nodes_needed": self.nodes_needed,
            "curve": [
                asdict(point.compensation)
                | {"loss": point.loss.mean, "added_latency_frames": point.added_latency}
                for point in self.curve
            ],
            "farm": asdict(self.farm),
            "compensation": asdict(self.compensation),
        }

    def rows(self) -> list[tuple[str, str]]:
        """The figures for people to read."""
        rows = [("Mean frame time", f"{self.plain.frame_seconds:.4g} s")]
        for form, loss in self.static.items():
            rows.append((f"Loss, {form} formula", f"{loss:.2%}"))
        rows.append(("Loss, simulated", f"{self.plain.loss:.2%}"))
        if self.outcome is not self.plain:
            rows.append(("Loss, compensated", f"{self.outcome.loss:.2%}"))
            rows.append(("Added latency", f"{self.added_latency:.2f} frame times"))
        rows += [
            (f"Worst periods, {form} formula", f"{worst.loss:.2%}") for form, worst in self.worst.items()
        ]
        rows += [
            ("Bound, 1 - 1/m", f"{dynamic_bound(self.farm.nodes):.2%}"),
            ("Shown frames a second", f"{self.outcome.fps:,.5g}"),
            ("Speed-up", f"{self.outcome.speed_up:.2f}"),
            ("Latency", f"{self.outcome.latency:.4g} s"),
        ]
        if self.target_fps is not None:
            needed = str(self.nodes_needed or f"more than {MAX_NODES}")
            rows.append((f"Nodes for {self.target_fps:g} frames a second", needed))
        return rows

    def curve_rows(self) -> list[tuple[str, str, str, str]]:
        """The hold, the cameras, the added latency and the loss."""
        return [
            (
                f"{point.compensation.hold:.3f}",
                "predicted" if point.compensation.predict else "newest",
                f"{point.added_latency:.3f}",
                f"{point.loss:.2%}",
            )
            for point in self.curve
        ]


def study(
    farm: Farm,
    compensation: Compensation = Compensation(),
    *,
    target_fps: float | None = None,
    curve: bool = False,
    frames: int = FRAMES,
    seed: int = 0,
) -> Study:
    plain = simulate(farm, frames=frames, seed=seed)
    static, worst = {}, {}
    if farm.regime is Regime.STATIC:
        for form, exact in FORMS.items():
            if farm.periods is not None:
                static[form] = Estimate(static_loss(farm.periods, exact), 0.0)
            else:
                static[form] = mean_static_loss(farm.nodes, farm.node_z, exact, farm.distribution, seed)
                worst[form] = worst_static_loss(farm.nodes, farm.node_z, exact, seed)
    return Study(
        farm,
        compensation,
        static,
        worst,
        plain,
        simulate(farm, compensation, frames, seed) if compensation.hold or compensation.predict else plain,
        target_fps,
        None if target_fps is None else nodes_for_rate(farm, target_fps, compensation, seed),
        trade_offs(farm, compensation.slots, seed) if curve else [],
    )
