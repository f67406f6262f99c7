"""How the `voxmem` program ends. It imports the rest late, so that an early Ctrl-C is quiet too."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
import traceback
from types import FrameType
from typing import NoReturn

INTERRUPTED = 130
STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def main() -> None:
    # Numba and Amaranth make a great many objects that last. Searching them for garbage, as they are made
    # and again at exit, would take a third of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # A signal that is ignored, as under `nohup`, stays so.
    defaults = signal.SIG_DFL, signal.default_int_handler
    before = {number: was for number in STOP_SIGNALS if (was := signal.getsignal(number)) in defaults}
    try:
        for number in before:
            signal.signal(number, _interrupt)
        _run()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Unwind, which removes scratch files and closes simulators."""
    modules = (caller.f_globals.get("__name__", "") for caller, _ in traceback.walk_stack(frame))
    if not any(module.startswith("llvmlite.binding") for module in modules):
        raise KeyboardInterrupt
    # An exception in a callback from LLVM would be printed and lost, so ask again in a moment.
    threading.Timer(0.02, os.kill, (os.getpid(), number)).start()


def _run() -> None:
    from hdl.errors import ConfigError
    from raycast.errors import InputError
    from sim.cli.app import app
    from sim.errors import DesignHang, ToolError

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file's name may hold any bytes.
    try:
        app()
    except DesignHang as error:
        _fail(error, 1)
    except (InputError, ConfigError, ToolError) as error:
        _fail(error, 2)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error, 2)
    except MemoryError:
        _fail("there is not enough memory; use a smaller volume or --size", 2)


def _fail(cause: object, status: int) -> NoReturn:
    from sim.cli.output import notes

    notes.print(f"voxmem: {cause}")
    sys.exit(status)
