"""What things cost, and where each figure comes from."""

from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Any


class Basis(StrEnum):
    SOURCED = "sourced"
    FITTED = "fitted"
    ASSUMED = "assumed"


@dataclass(frozen=True)
class Cost:
    value: float
    unit: str
    basis: Basis
    note: str


def sourced(value: float, unit: str, note: str) -> Cost:
    return Cost(value, unit, Basis.SOURCED, note)


def fitted(value: float, unit: str, note: str) -> Cost:
    return Cost(value, unit, Basis.FITTED, note)


def assumed(value: float, unit: str, note: str) -> Cost:
    return Cost(value, unit, Basis.ASSUMED, note)


def listed(table: Any) -> dict[str, Cost]:
    """The entries of a dataclass of costs, by name."""
    return {entry.name: getattr(table, entry.name) for entry in fields(table)}


@dataclass(frozen=True)
class MachineCosts:
    clock: Cost = sourced(3.2e9, "Hz", "PPE and SPEs of a PS3")
    spe_bandwidth: Cost = sourced(25.6e9, "bytes/s", "one SPE's port; eight of them fill the 204.8 GB/s bus")
    memory_bandwidth: Cost = sourced(22.8e9, "bytes/s", "main memory, as measured on a PS3")
    memory_latency: Cost = assumed(150e-9, "s", "a DMA to main memory, from within 100 to 200 ns")
    mailbox_latency: Cost = assumed(90e-9, "s", "taken to be the latency between SPEs")
    dma_setup: Cost = assumed(30, "cycles", "the channel writes that queue one DMA command")
    dispatch: Cost = assumed(200, "cycles", "the PPE posts one list of tasks to a mailbox")
    ppe_slowdown: Cost = assumed(2, "x", "a task's time on the PPE over its time on an SPE")
