"""The machine, and how a program sets up its SPEs. Free of heavy imports."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cellmodel.costs import MachineCosts
from cellmodel.errors import LocalStoreOverflow, MachineError
from raycast.settings import MAX_SPES

LOCAL_STORE_BYTES = 256 * 1024
INBOUND_MAILBOX_ENTRIES = 4
# What every program is assumed to hold in local store.
CODE_AND_STACK = {"code and stack": 48 * 1024}


@dataclass(frozen=True)
class Machine:
    """One PPE and `spes` SPEs. With none, the PPE runs every task itself."""

    spes: int = 6
    costs: MachineCosts = field(default_factory=MachineCosts)

    def __post_init__(self) -> None:
        if self.spes not in range(MAX_SPES + 1):
            raise MachineError(f"a Cell has 1 to {MAX_SPES} SPEs (0 runs on the PPE alone), not {self.spes}")


@dataclass(frozen=True)
class TileCache:
    """A software cache in each SPE's local store, which lasts across tasks.

    Tile number t lives in set `t % sets`, and each set drops its least recently used tile. So one set is
    fully associative, one way is direct-mapped, and no ways is no cache: one buffer, filled on every use.

    tile_bytes: an entry's size. miss_bytes: what a miss fetches, if that is not the entry.
    lookup_cycles, miss_cycles: computation on every use, and on top of that on a miss.
    """

    tile_bytes: int
    ways: int
    sets: int = 1
    lookup_cycles: float = 0.0
    miss_cycles: float = 0.0
    miss_bytes: int | None = None

    def __post_init__(self) -> None:
        if self.tile_bytes < 1 or self.sets < 1 or self.ways < 0:
            raise MachineError(f"a cache needs a positive tile size, a set, and 0 or more ways, not {self}")

    @property
    def local_bytes(self) -> int:
        tag_bytes = 8
        return max(1, self.sets * self.ways) * (self.tile_bytes + tag_bytes)


@dataclass(frozen=True)
class Program:
    """What every SPE holds, and how the PPE feeds it.

    resident: bytes of local store by name, other than the tasks' read and write buffers and the cache.
    pipelined: read the next task and write the last while this one runs, which doubles those buffers.
    list_length: the most tasks that the PPE sends in one list.
    lists_ahead: lists that may wait in an SPE's inbound mailbox; with 0 the PPE serves an SPE when it asks.
    barrier: a phase starts when the last has finished; otherwise, when all its reads have been issued.
    reads_main_memory: False when reads come from a device on the bus, and take no main-memory bandwidth.
    """

    resident: Mapping[str, int] = field(default_factory=CODE_AND_STACK.copy)
    cache: TileCache | None = None
    pipelined: bool = True
    list_length: int = 1
    lists_ahead: int = INBOUND_MAILBOX_ENTRIES
    barrier: bool = True
    reads_main_memory: bool = True

    def __post_init__(self) -> None:
        if self.lists_ahead not in range(INBOUND_MAILBOX_ENTRIES + 1):
            raise MachineError(
                f"an inbound mailbox has {INBOUND_MAILBOX_ENTRIES} entries, "
                f"so {self.lists_ahead} lists cannot wait in it"
            )
        if self.list_length < 1:
            raise MachineError(f"a list holds at least one task, not {self.list_length}")
        if any(size < 0 for size in self.resident.values()):
            raise MachineError(f"a size in local store cannot be negative: {dict(self.resident)}")

    def local_store_bytes(self, read_bytes: int, write_bytes: int, scratch_bytes: int = 0) -> int:
        """The local store in use with buffers for such reads and writes. Overflow is an error."""
        copies = 2 if self.pipelined else 1
        parts = {
            **self.resident,
            "read buffers": copies * read_bytes,
            "write buffers": copies * write_bytes,
            "a task's own buffers": scratch_bytes,
            "tile cache": self.cache.local_bytes if self.cache else 0,
        }
        total = sum(parts.values())
        if total > LOCAL_STORE_BYTES:
            detail = ", ".join(f"{name} {size:,}" for name, size in parts.items() if size)
            raise LocalStoreOverflow(
                f"local store overflow: {total:,} bytes do not fit in {LOCAL_STORE_BYTES:,} ({detail})"
            )
        return total
