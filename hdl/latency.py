"""The fixed delays of the pipeline, in clocks. The RTL is built to them and the cycle model reads them."""

from hdl.config import Config

# Dispatch, window, zeta, the unit's input, page cache, queue memory, head of queue.
DISPATCH_TO_HEAD = 7
RETIRE_TO_CREDIT = 2
# From the first clock with `ready` high until the units see the first refresh, less the interval.
REFRESH_PHASE = 1


def read_to_retire(config: Config) -> int:
    """From a unit choosing READ. Lockstep saves a register so that a hit takes the paper's three clocks."""
    return 2 if config.lockstep else 3


def read_to_stored(config: Config) -> int:
    """From a unit choosing READ until its voxel can be taken: pins out, CAS latency, pins in, memory."""
    return config.timing.cas_latency + 3


def retire_to_take(config: Config) -> int:
    return read_to_stored(config) - read_to_retire(config)


def retire_to_response(config: Config) -> int:
    """Then the unit's output, three crossbar stages, two in the response buffer and any gathering."""
    return retire_to_take(config) + 6 + (not config.whole_window)
