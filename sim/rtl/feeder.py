"""The cocotb test that runs inside the simulator and hands the harness its batches."""

import contextlib
from multiprocessing.connection import Client
from typing import Any

import cocotb
from cocotb.triggers import Timer

SOCKET = "socket"


@cocotb.test()
async def feed(harness: Any) -> None:
    # Let the harness's initial values settle, or they would overwrite the first settings.
    await Timer(1, "ns")
    with Client(SOCKET, "AF_UNIX") as parent, contextlib.suppress(EOFError, ConnectionError):
        while True:
            settings, wanted = parent.recv()
            for name, value in settings.items():
                getattr(harness, name).value = value
            await harness.finished.value_change
            parent.send({name: int(getattr(harness, name).value) for name in wanted})
